"""mtlc-cc beside gcc and clang: the small commands of a configure script, and whole builds."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness import Bench, Command, Word, geometric_mean, print_table, shell_words
from programs import Program, find_programs

PROBE_REPEATS = 8
SOURCES = {
    "empty.c": "int main(void) { return 0; }\n",
    "probe.c": "#include <stdio.h>\n#include <string.h>\n"
    "int main(int count, char **words) { return puts(strdup(words[count - 1])) < 0; }\n",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.25)
project(probes C)
include(CheckIncludeFile)
include(CheckSymbolExists)
foreach(header unistd.h sys/mman.h pthread.h no_such.h)
  check_include_file(${header} has_${header})
endforeach()
foreach(symbol strdup strnlen memmem no_such)
  check_symbol_exists(${symbol} string.h has_${symbol})
endforeach()
""",
}
PROBES = {
    "preprocess a probe": ["-E", "probe.c"],
    "compile an empty main": ["-O2", "-c", "empty.c"],
    "compile a probe": ["-O2", "-g", "-c", "probe.c"],
    "compile and link a probe": ["-O2", "-g", "probe.c"],
    "link a probe": ["given.o"],
}
RIVALS = ["gcc", "clang", "mtlc-cc", "mtlc-cc, again"]
HEADER = ["", *(f"{name} ms" for name in RIVALS), "gcc / mtlc-cc", "clang / mtlc-cc"]


def compilers(bench: Bench, cxx: bool = False) -> dict[str, list[str]]:
    own = str(bench.build / "bin" / ("mtlc-c++" if cxx else "mtlc-cc"))
    return {
        "gcc": ["g++" if cxx else "gcc"],
        "clang": ["clang++-22" if cxx else "clang-22"],
        "mtlc-cc": [own, f"--mtlc-pipeline={bench.pipeline}"],
    }


def race(bench: Bench, rivals: Mapping[str, Command], repeats: int) -> list[float]:
    """Milliseconds for each of RIVALS. Only the last has a cache, which is warm."""
    again = replace(rivals["mtlc-cc"], cache=bench.work / "cc-cache")
    bench.once(again)
    costs = bench.race({**rivals, RIVALS[-1]: again}, repeats)
    return [1000 * costs[name].wall for name in RIVALS]


def row(name: str, times: Sequence[float]) -> list[str]:
    return [name, *(f"{time:.0f}" for time in times), *(f"{t / times[2]:.2f}" for t in times[:2])]


def measure_probes(bench: Bench) -> None:
    folder = bench.work / "probes"
    folder.mkdir()
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    bench.once(Command(["gcc", "-c", "probe.c", "-o", "given.o"], folder))
    rows = []
    for name, words in PROBES.items():
        rivals = {rival: Command([*cc, *words], folder) for rival, cc in compilers(bench).items()}
        rows.append(row(name, race(bench, rivals, PROBE_REPEATS * bench.repeats)))
    if shutil.which("cmake"):
        rivals = {
            rival: Command(
                ["cmake", "--fresh", "-B", rival, f"-DCMAKE_C_COMPILER={';'.join(cc)}"], folder
            )
            for rival, cc in compilers(bench).items()
        }
        rows.append(row("CMake with 8 probes", race(bench, rivals, bench.repeats)))
    print_table("mtlc-cc on small commands", HEADER, rows)


def quote(words: Sequence[Word]) -> str:
    return shell_words(words).replace("$", "$$")


def write_makefile(folder: Path, program: Program) -> None:
    """The recipes start with +, without which make 4.3 keeps its jobserver from them."""
    objects = [f"{number}.o" for number in range(len(program.sources))]
    lines = [f"program: {' '.join(objects)}", f"\t$(CC) $^ -o $@ {quote(program.flags)}"]
    for name, source in zip(objects, program.sources, strict=True):
        words: list[Word] = ["-O2", *program.compile_flags, "-c", source, "-o", folder / name]
        lines += [f"{name}:", f"\t+cd {quote([program.directory])} && $(CC) {quote(words)}"]
    (folder / "Makefile").write_text("\n".join(lines) + "\n")


def measure_builds(bench: Bench) -> None:
    results = {}
    for number, program in enumerate(find_programs(bench)):
        folder = bench.work / f"make-{number}"
        folder.mkdir()
        write_makefile(folder, program)
        rivals = {
            rival: Command(["make", "-B", f"-j{bench.jobs}", f"CC={quote(cc)}"], folder)
            for rival, cc in compilers(bench, program.is_cxx).items()
        }
        results[program.name] = race(bench, rivals, bench.repeats)
    if results:
        results["geometric mean"] = list(map(geometric_mean, zip(*results.values(), strict=True)))
        rows = [row(name, times) for name, times in results.items()]
        print_table(f"make -j{bench.jobs} at -O2", HEADER, rows)


def run(bench: Bench) -> None:
    if not bench.only or "probes" in bench.only:
        measure_probes(bench)
    measure_builds(bench)
