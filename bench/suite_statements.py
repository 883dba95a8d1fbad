"""stmt-map on a large file, beside the front end alone."""

from pathlib import Path

from harness import Bench, Command, print_table

DUKTAPE = Path("/usr/share/duktape/duktape.c")


def run(bench: Bench) -> None:
    plain = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", str(DUKTAPE)]
    output = ["-o", str(bench.work / "out.bc")]
    costs = bench.race(
        {
            "statements": Command([bench.mtlc_run, "statements", DUKTAPE]),
            "to-llvm": Command([bench.mtlc_run, "to-llvm", DUKTAPE, *output]),
            "clang to IR": Command(["clang-22", *plain, *output]),
            "clang to IR with lines": Command(["clang-22", "-gline-tables-only", *plain, *output]),
        }
    )
    ours = costs["statements"].wall
    rows = [[name, f"{cost.wall:.2f}", f"{ours / cost.wall:.2f}"] for name, cost in costs.items()]
    print_table("Mapping duktape.c", ["Command", "Seconds", "statements takes"], rows)
