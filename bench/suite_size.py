"""`size` against clang -Oz: bytes of code, all bytes, and compile time.

Each program is built twice. As one relocatable object it keeps every public symbol, so the gain is
that of the search and the emitter alone. Linked, it also loses what nothing uses, so there it is
set beside clang with link-time optimization as well. Every linked program is run, and must print
what clang's prints. Both sides use lld, and times are processor time.
"""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, CommandError, Word, geometric_mean, print_table
from programs import CXX_ENDINGS, Program, find_programs

COMPILERS = ("clang-22", "clang++-22")
SECTIONS = ["-ffunction-sections", "-fdata-sections"]
LTO = ["-flto", *SECTIONS]
LTO_LINK = ["-flto", "-Oz", "-Wl,--gc-sections,--icf=safe"]
# Other ways to make the object, which show what each part of `size` earns.
VARIANTS = {
    "no model or search": ["--set", "model=none", "--set", "budget=0"],
    "random search": ["--set", "model=none"],
    "model alone": ["--set", "budget=0"],
}


@dataclass(frozen=True)
class Built:
    path: Path
    text: int
    total: int  # with data and unwind tables, as size(1) counts them
    cpu: float


def measured(path: Path, cpu: float) -> Built:
    def table(style: str) -> list[list[str]]:
        printed = subprocess.check_output(["llvm-size-22", style, path], text=True)
        return [line.split() for line in printed.splitlines() if line.strip()]

    text = sum(int(row[1]) for row in table("-A") if row[0].startswith(".text"))
    loaded = table("-B")[1]
    return Built(path, text, int(loaded[0]) + int(loaded[1]), cpu)


def clang_objects(bench: Bench, program: Program, flags: Sequence[str]) -> tuple[list[Path], float]:
    objects = [bench.work / f"clang-{i}.o" for i in range(len(program.sources))]
    cpu = 0.0
    for source, target in zip(program.sources, objects, strict=True):
        words: list[Word] = [COMPILERS[source.suffix in CXX_ENDINGS], "-Oz", "-c", source]
        words += ["-o", target, *flags, *program.compile_flags]
        cpu += bench.once(Command(words, program.directory)).cpu
    return objects, cpu


def clang_program(
    bench: Bench, program: Program, objects: tuple[list[Path], float], name: str, flags: list[str]
) -> Built:
    output = bench.work / name
    words: list[Word] = [COMPILERS[program.is_cxx], "-fuse-ld=lld", *objects[0], "-o", output]
    cost = bench.once(Command([*words, "-w", *flags, *program.flags], program.directory))
    return measured(output, objects[1] + cost.cpu)


def clang_object(bench: Bench, objects: tuple[list[Path], float]) -> Built:
    output = bench.work / "clang.o"
    bench.once(Command(["ld.lld-22", "-r", *objects[0], "-o", output]))
    return measured(output, objects[1])


def own(bench: Bench, program: Program, name: str, options: Sequence[str] = ()) -> Built:
    output = bench.work / name
    words: list[Word] = [bench.mtlc_run, "size", *program.sources, "-o", output, *options]
    words += ["-j", str(bench.jobs), "--", "-w", *program.flags]
    return measured(output, bench.once(Command(words, program.directory)).cpu)


def run_program(bench: Bench, program: Program, path: Path) -> tuple[bytes, float]:
    """Under one name, which some programs print."""
    printed, copy = bench.work / "printed", bench.work / "program"
    path.replace(copy)
    cost = bench.once(
        Command([copy, *program.arguments], program.directory, program.stdin, printed)
    )
    return printed.read_bytes(), max(cost.cpu, 0.01)


def measure(bench: Bench, program: Program) -> dict[str, dict[str, float]]:
    objects = clang_objects(bench, program, [])
    plain_object = clang_object(bench, objects)
    plain = clang_program(bench, program, objects, "plain", [])
    small_object, small = own(bench, program, "small.o"), own(bench, program, "small")
    lto = clang_program(bench, program, clang_objects(bench, program, LTO), "lto", LTO_LINK)

    expected, plain_seconds = run_program(bench, program, plain.path)
    printed, seconds = run_program(bench, program, small.path)
    if program.compare_output and printed != expected:
        raise CommandError(f"{program.name} prints something else when `size` builds it")
    return {
        "As one object": {
            "clang's .text": plain_object.text,
            ".text": small_object.text / plain_object.text,
            "all bytes": small_object.total / plain_object.total,
            "compile time": small_object.cpu / plain_object.cpu,
            **{
                f".text, {name}": own(bench, program, "other.o", options).text / plain_object.text
                for name, options in VARIANTS.items()
            },
        },
        "As a linked program": {
            "clang's .text": plain.text,
            ".text": small.text / plain.text,
            "all bytes": small.total / plain.total,
            "compile time": small.cpu / plain.cpu,
            "run time": seconds / plain_seconds,
            ".text, of LTO's": small.text / lto.text,
            "all bytes, of LTO's": small.total / lto.total,
        },
    }


def cell(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def run(bench: Bench) -> None:
    results = {
        program.name + " (C++)" * program.is_cxx: measure(bench, program)
        for program in find_programs(bench)
    }
    for title, columns in next(iter(results.values()), {}).items():
        rows = [[name, *map(cell, result[title].values())] for name, result in results.items()]
        ratios = [[result[title][key] for result in results.values()] for key in list(columns)[1:]]
        rows.append(["geometric mean", "", *(cell(geometric_mean(column)) for column in ratios)])
        rows.append(["worst", "", *(cell(max(column)) for column in ratios)])
        print_table(f"{title}: size, as a share of clang -Oz's", ["", *columns], rows)
