"""to-c on a large file, beside the front end alone."""

from pathlib import Path

from harness import Bench, Command, print_table

DUKTAPE = Path("/usr/share/duktape/duktape.c")


def run(bench: Bench) -> None:
    to_c: list[str | Path] = [bench.mtlc_run, "to-c", DUKTAPE, "-o", bench.work / "out.c"]
    to_ir: list[str | Path] = ["clang-22", "-emit-llvm", "-c", DUKTAPE, "-o", bench.work / "out.bc"]
    costs = bench.race(
        {
            "clang to IR": Command(to_ir),
            "clang to IR, with -g": Command([*to_ir, "-g"]),
            "to-c": Command(to_c),
            "to-c, flat": Command([*to_c, "--set", "flatten=true"]),
            "to-c, with a trace": Command([*to_c, "--set", "trace=true"]),
        }
    )
    front_end = costs["clang to IR"].wall
    rows = [
        [name, f"{cost.wall:.2f}", f"{cost.wall / front_end:.2f}"] for name, cost in costs.items()
    ]
    print_table("duktape.c to plain C", ["Command", "Seconds", "Times the front end"], rows)
