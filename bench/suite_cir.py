"""How fast frontend-cir reads and lowers, beside llvm-as on the IR that it gives.

Both read text, verify the module and write bitcode. Dumps are too small to time, so each is made
large by repeating its functions, globals and locations under new names.
"""

import re
import subprocess
from pathlib import Path

from harness import ROOT, Bench, Command, print_table

DUMPS = ROOT.parent / "shared" / "cir"
SAMPLES = {
    "example (C)": ROOT / "examples" / "cir" / "primes.cir",
    "PolyBench 2mm (C)": DUMPS / "incubator" / "polybench-2mm.cir",
    "std::deque (C++)": DUMPS / "llvm23" / "deque-deque_insert_bug.cir",
}
MEGABYTES = (8, 32)


def renamed(text: str, copies: range, locations: int) -> list[str]:
    """Copies of the text, each with symbols and location numbers of its own."""
    marked = re.sub(r'@"[^"]*|@[\w.$]+', "\\g<0>\0", text).replace("%", "%%")
    numbers = [int(digits or 0) for digits in re.findall(r"#loc(\d*)", marked)]
    template = re.sub(r"#loc\d*", "#loc%d", marked)
    return [
        template.replace("\0", f"_{copy}") % tuple(copy * locations + number for number in numbers)
        for copy in copies
    ]


def repeated(text: str, size: int) -> str:
    """The same module, with as many copies of its contents as make up `size` bytes."""
    lines = text.splitlines(keepends=True)
    start = next(i for i, line in enumerate(lines) if line.startswith("module"))
    end = max(i for i, line in enumerate(lines) if line.startswith("}"))
    aliases = lines[:start] + lines[end + 1 :]
    places = "".join(line for line in aliases if line.startswith("#loc"))
    body = "".join(lines[start + 1 : end])
    copies = range(1, size // (len(body) + len(places)))
    count = 1 + places.count("\n")
    return "".join(
        lines[:end] + renamed(body, copies, count) + lines[end:] + renamed(places, copies, count)
    )


def stage_seconds(bench: Bench, words: list[str | Path]) -> float:
    """The least processor time of the stage alone, by mtlc-run's own clock."""
    times = []
    for _ in range(bench.repeats):
        report = subprocess.run([*words, "--time"], check=True, capture_output=True, text=True)
        row = next(line for line in report.stderr.splitlines() if line.startswith("frontend-cir"))
        times.append(float(row.split()[2]) / 1000)
    return min(times)


def run(bench: Bench) -> None:
    pipeline, source, ir = (bench.work / name for name in ("cir.yaml", "big.cir", "big.ll"))
    pipeline.write_text("stages: [frontend-cir, emit-llvm]\n")
    bitcode = bench.work / "big.bc"
    lower: list[str | Path] = [bench.mtlc_run, pipeline, source, "-o"]
    rows = []
    for name, sample in SAMPLES.items():
        if not sample.exists() or (bench.only and not any(word in name for word in bench.only)):
            continue
        for megabytes in MEGABYTES:
            size = source.write_text(repeated(sample.read_text(), megabytes * 10**6)) / 1e6
            bench.once(Command([*lower, ir]))
            costs = bench.race(
                {
                    "mtlc": Command([*lower, bitcode]),
                    "llvm-as": Command(["llvm-as-22", ir, "-o", bitcode]),
                }
            )
            ours, theirs = costs["mtlc"].wall, costs["llvm-as"].wall
            rows.append(
                [
                    name,
                    f"{size:.1f}",
                    f"{size / stage_seconds(bench, [*lower, bitcode]):.0f}",
                    f"{ours:.3f}",
                    f"{ir.stat().st_size / 1e6:.1f}",
                    f"{theirs:.3f}",
                    f"{theirs / ours:.2f}x",
                ]
            )
    print_table(
        "Reading and lowering ClangIR",
        ["input", "CIR MB", "stage MB/s", "to bitcode, s", "IR MB", "llvm-as, s", "speed-up"],
        rows,
    )
