"""The quick back end against LLVM's at -O0, and the `quick` pipeline against clang."""

import re
from dataclasses import replace
from pathlib import Path

from harness import Bench, Command, Word, geometric_mean, print_table
from programs import Program, find_programs
from suite_native import PEERS, peer_build, time_run

BACK_END_ALONE = """params: {backend: }
stages: [frontend, {use: emit-x86, with: {backend: "${backend}", level: O0}}]
"""
# The peer of each level.
CLANG_LEVELS = {0: "-O0", 1: "-O2"}


def step_table(bench: Bench, words: list[Word], directory: Path) -> str:
    """What --time prints."""
    bench.once(Command([bench.mtlc_run, "--time", *words], directory))
    return (bench.work / "stderr").read_text()


def figure(table: str, pattern: str) -> float:
    found = re.search(pattern, table, re.MULTILINE)
    assert found, table
    return float(found[1])


def back_end_row(bench: Bench, program: Program) -> list[str]:
    """Both back ends get the same bitcode. The figure is the step's wall time."""
    pipeline, bitcode = bench.work / "back-end.yaml", bench.work / "unit.bc"
    pipeline.write_text(BACK_END_ALONE)
    source = max(program.sources, key=lambda path: path.stat().st_size)
    words: list[Word] = [PEERS["clang"][program.is_cxx], "-O0", "-c", "-emit-llvm", source]
    bench.once(Command([*words, "-o", bitcode, *program.compile_flags], program.directory))
    rivals = [("llvm", 1), ("quick", 1), ("quick", bench.jobs)]
    best = [float("inf")] * len(rivals)
    for _ in range(3 * bench.repeats):
        for i, (backend, jobs) in enumerate(rivals):
            words = [pipeline, bitcode, "-j", str(jobs), "--set", f"backend={backend}"]
            table = step_table(bench, [*words, "-o", bench.work / "unit.o"], bench.work)
            best[i] = min(best[i], figure(table, r"^emit-x86 +\S+ +\S+ +\S+ +(\S+)"))
    return [
        program.name + " (C++)" * program.is_cxx,
        *(f"{milliseconds:.1f}" for milliseconds in best),
        *(f"{best[0] / milliseconds:.1f}x" for milliseconds in best[1:]),
    ]


def pipeline_row(bench: Bench, program: Program, level: int) -> tuple[list[str], list[float]]:
    built = {name: bench.work / f"built-by-{name}" for name in ["mtlc", "clang"]}
    words: list[Word] = ["quick", *program.sources, "--set", f"level={level}"]
    words += ["-j", str(bench.jobs), "-o", built["mtlc"], "--", "-w", *program.flags]
    for_clang = replace(program, flags=[*program.flags, CLANG_LEVELS[level]])
    costs = bench.race(
        {
            "mtlc": Command([bench.mtlc_run, *words], program.directory),
            "clang": peer_build(bench, "clang", for_clang, built["clang"]),
        }
    )
    table = step_table(bench, words, program.directory)
    counts = [figure(table, rf"^ +{name}: (\d+)") for name in ["fallbacks", "functions"]]
    times = time_run(bench, program, built)
    ratios = [costs["clang"].wall / costs["mtlc"].wall, times["mtlc"] / times["clang"]]
    row = [program.name, f"{costs['mtlc'].wall:.3f}", f"{ratios[0]:.2f}x", f"{ratios[1]:.2f}"]
    return [*row, f"{counts[0]:.0f} of {counts[1]:.0f}"], ratios


def run(bench: Bench) -> None:
    programs = find_programs(bench)
    if not programs:
        return
    threads = f"quick -j {bench.jobs}"
    print_table(
        "The back end alone, on IR from clang -O0, ms",
        ["", "LLVM -O0", "quick -j 1", threads, "times faster", f"with -j {bench.jobs}"],
        [back_end_row(bench, program) for program in programs],
    )
    for level, flag in CLANG_LEVELS.items():
        rows, ratios = zip(*(pipeline_row(bench, one, level) for one in programs), strict=True)
        means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
        print_table(
            f"Level {level} against clang {flag}, from source to program, -j {bench.jobs}",
            ["", "build s", "times faster", "run time, of clang's", "functions left to LLVM"],
            [*rows, ["geometric mean", "", f"{means[0]:.2f}x", f"{means[1]:.2f}", ""]],
        )
