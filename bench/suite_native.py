"""`native` against clang -O2 and gcc -O2: compile time, and the speed of the code."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import (
    Bench,
    Command,
    CommandError,
    Cost,
    Word,
    geometric_mean,
    make_command,
    print_table,
    shell_words,
)
from programs import CXX_ENDINGS, Program, find_programs

PEERS = {"clang": ("clang-22", "clang++-22"), "gcc": ("gcc", "g++")}
MANY_FILES = 8
# A unit counts as large if clang takes this many seconds over it.
LARGE_SECONDS = 1.0
TINY_SOURCE = '#include <stdio.h>\nint main(void) {\n    puts("hello");\n    return 0;\n}\n'


def peer_build(bench: Bench, peer: str, program: Program, output: Path) -> Command:
    """As the peer's users build: make, with the same -j, one process a file, largest first."""
    objects = {source: bench.work / f"{peer}-{i}.o" for i, source in enumerate(program.sources)}
    link: list[Word] = [
        PEERS[peer][program.is_cxx],
        *objects.values(),
        "-o",
        output,
        *program.flags,
    ]
    by_size = sorted(program.sources, key=lambda source: -source.stat().st_size)
    rules = {f"all: {' '.join(objects[source].stem for source in by_size)}": shell_words(link)}
    for source, target in objects.items():
        compiler = PEERS[peer][source.suffix in CXX_ENDINGS]
        words: list[Word] = [compiler, "-O2", "-c", source, "-o", target, *program.compile_flags]
        rules[f"{target.stem}:"] = shell_words(words)
    return make_command(bench, bench.work / f"{peer}.mk", rules, program.directory)


def own_build(
    bench: Bench, sources: Sequence[Path], flags: Sequence[str], output: Path
) -> list[Word]:
    options: list[Word] = ["-j", str(bench.jobs), "-o", output]
    return [bench.mtlc_run, bench.pipeline, *sources, *options, "--", "-w", *flags]


def compile_row(name: str, costs: Mapping[str, Cost]) -> list[str]:
    own = costs["mtlc"]
    return [
        name,
        *(f"{costs[rival].wall:.3f}" for rival in ["mtlc", *PEERS]),
        *(f"{costs[peer].wall / own.wall:.2f}x" for peer in PEERS),
        f"{own.peak:.0f} / {costs['clang'].peak:.0f}",
    ]


def print_compile_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    header = ["", "mtlc s", "clang s", "gcc s", "vs clang", "vs gcc", "MiB, mtlc / clang"]
    if rows:
        print_table(title, header, rows)


def time_tiny(bench: Bench) -> None:
    source = bench.work / "tiny.c"
    source.write_text(TINY_SOURCE)
    rows = []
    for name, output in [("to a program", "tiny"), ("to an object", "tiny.o")]:
        flags = ["-c"] if output.endswith(".o") else []
        rivals = {"mtlc": Command(own_build(bench, [source], [], bench.work / output))}
        for peer, (compiler, _) in PEERS.items():
            rivals[peer] = Command([compiler, "-O2", *flags, source, "-o", bench.work / output])
        rows.append(compile_row(name, bench.race(rivals, 20 * bench.repeats)))
    print_compile_table("A five-line file", rows)


def time_run(bench: Bench, program: Program, built: Mapping[str, Path]) -> dict[str, float]:
    """Where a file's pages land in memory can change its speed, so each turn runs a fresh copy."""
    best = dict.fromkeys(built, float("inf"))
    for turn in range(3 * bench.repeats):
        rivals = {}
        for name, path in built.items():
            copy = bench.work / f"run-{name}" / "program"
            copy.parent.mkdir(exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy(path, copy)
            printed = bench.work / f"{name}.out"
            rivals[name] = Command(
                [copy, *program.arguments], program.directory, program.stdin, printed
            )
        order = sorted(rivals, reverse=turn % 2 == 1)
        for name, cost in bench.race({name: rivals[name] for name in order}, 1).items():
            best[name] = min(best[name], cost.wall)
    if (
        program.compare_output
        and (bench.work / "mtlc.out").read_bytes() != (bench.work / "clang.out").read_bytes()
    ):
        raise CommandError(f"{program.name} prints something else when mtlc builds it")
    return best


def run(bench: Bench) -> None:
    if not bench.only or "tiny" in bench.only:
        time_tiny(bench)
    tables: dict[str, list[list[str]]] = {
        "Large units": [],
        "Many small files": [],
        "Small programs": [],
    }
    run_times = {}
    for program in find_programs(bench):
        built = {name: bench.work / f"built-by-{name}" for name in ["mtlc", *PEERS]}
        rivals = {peer: peer_build(bench, peer, program, built[peer]) for peer in PEERS}
        rivals["mtlc"] = Command(
            own_build(bench, program.sources, program.flags, built["mtlc"]), program.directory
        )
        costs = bench.race(rivals)
        if len(program.sources) >= MANY_FILES:
            table = "Many small files"
        else:
            table = "Large units" if costs["clang"].wall >= LARGE_SECONDS else "Small programs"
        name = program.name + " (C++)" * program.is_cxx
        tables[table].append(compile_row(name, costs))
        run_times[name] = time_run(bench, program, built)

    for title, rows in tables.items():
        print_compile_table(f"{title}, from source to program, -j {bench.jobs}", rows)
    if not run_times:
        return
    ratios = {
        name: [times["mtlc"] / times[peer] for peer in PEERS] for name, times in run_times.items()
    }
    rows = [
        [name, f"{run_times[name]['mtlc']:.3f}", *(f"{x:.2f}" for x in ratios[name])]
        for name in ratios
    ]
    means = [geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    rows.append(["geometric mean", "", *(f"{mean:.3f}" for mean in means)])
    print_table(
        "Run time of the code (under 1 is faster)", ["", "mtlc s", "of clang's", "of gcc's"], rows
    )
