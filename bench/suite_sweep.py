"""Sweeps against the shell scripts that they replace, and a sweep of 10,000 variants.

Every sweep starts with an empty cache, and each of its sizes must equal the script's.
"""

import itertools
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, CommandError, Cost, Word, print_table
from programs import find_programs

# Single-header libraries from libstb-dev, and the macros that bring in their code.
LIBRARIES = {
    "c_lexer": "STB_C_LEXER_IMPLEMENTATION",
    "divide": "STB_DIVIDE_IMPLEMENTATION",
    "ds": "STB_DS_IMPLEMENTATION",
    "dxt": "STB_DXT_IMPLEMENTATION",
    "herringbone_wang_tile": "STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION",
    "hexwave": "STB_HEXWAVE_IMPLEMENTATION",
    "include": "STB_INCLUDE_IMPLEMENTATION",
    "perlin": "STB_PERLIN_IMPLEMENTATION",
    "rect_pack": "STB_RECT_PACK_IMPLEMENTATION",
    "sprintf": "STB_SPRINTF_IMPLEMENTATION",
}
# The passes of -O2's second half that the variants keep or leave out, in their order.
SWITCHED = ["loop-vectorize", "slp-vectorizer", "loop-unroll", "licm", "tailcallelim"]
# Passes that the variants add after all of -O2, or do not. These leave few modules alike.
ADDED = ["gvn", "reassociate", "sink", "lower-switch", "break-crit-edges"]
PROCESSORS = """
    x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nocona core2 penryn bonnell silvermont goldmont tremont
    nehalem westmere sandybridge ivybridge haswell broadwell skylake cascadelake icelake-server
    alderlake sapphirerapids k8 amdfam10 btver2 bdver1 bdver4 znver1 znver2 znver3 znver4 znver5
"""
# For the 10,000: any four of these in a row.
SMALL_PASSES = "sroa instcombine gvn simplifycfg early-cse adce reassociate sccp dse sink"
SMALL_SOURCE = """
int count(const char *text, char wanted) {
    int found = 0;
    for (int i = 0; text[i]; i++)
        found = found + (text[i] == wanted ? 1 : 0) * 1;
    return found;
}
"""


@dataclass(frozen=True)
class Subject:
    name: str
    sources: list[Path]
    flags: list[str]


@dataclass(frozen=True)
class Unit:
    """One source file, and the stem of the script's files for it."""

    subject: Subject
    source: Path
    stem: str


def find_subjects(bench: Bench) -> list[Subject]:
    """Ten small libraries, unless the user names programs."""
    named = [
        Subject(
            program.name, program.sources, absolute_flags(program.compile_flags, program.directory)
        )
        for program in find_programs(bench)
        if bench.only or any(program.directory.is_relative_to(f) for f in bench.program_folders)
    ]
    if named:
        return named
    for name, macro in LIBRARIES.items():
        text = f"#include <string.h>\n#define {macro}\n#include <stb/stb_{name}.h>\n"
        (bench.work / f"{name}.c").write_text(text)
    return [Subject(name, [bench.work / f"{name}.c"], ["-w"]) for name in LIBRARIES]


def absolute_flags(flags: Sequence[str], directory: Path) -> list[str]:
    return [f"-I{directory / flag[2:]}" if flag.startswith("-I") else flag for flag in flags]


def split_passes(text: str) -> list[str]:
    """At the commas outside brackets."""
    passes, depth = [""], 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and depth == 0:
            passes.append("")
        else:
            passes[-1] += letter
    return passes


def o2_in_steps() -> list[str]:
    """LLVM's -O2: its first half, then its second in pieces that each start with a ${switch}."""
    words = ["opt-22", "-passes=default<O2>", "-print-pipeline-passes", "-disable-output"]
    passes = split_passes(subprocess.check_output(words, input="", text=True).strip())[:-1]
    middle = max(i for i, text in enumerate(passes) if text.startswith("function<eager-inv>("))
    pieces: list[list[str]] = [[]]
    for text in split_passes(passes[middle].removeprefix("function<eager-inv>(")[:-1]):
        if any(re.search(rf"\b{name}\b", text) for name in SWITCHED):
            pieces.append([f"${{{text}}}"])
        else:
            pieces[-1].append(text)
    steps = [f"require<globals-aa>,function<eager-inv>({','.join(piece)})" for piece in pieces]
    steps[0] = ",".join([*passes[:middle], steps[0]])
    steps[-1] = ",".join([steps[-1], *passes[middle + 1 :]])
    return steps


def o2_and_more() -> list[str]:
    return ["default<O2>", *(f"function(${{{name}}})" for name in ADDED)]


def switch(step: str) -> tuple[str, str]:
    """A step with its switched pass, and with a pass that does nothing in its place."""
    return (re.sub(r"\$\{(.*?)\}", r"\1", step), re.sub(r"\$\{.*?\}", "no-op-function", step))


class Experiment:
    def __init__(self, bench: Bench, subjects: Sequence[Subject]) -> None:
        self.bench = bench
        self.subjects = subjects
        self.folder = bench.work / "sweep"
        self.units = [
            Unit(subject, source, f"{i}-{j}")
            for i, subject in enumerate(subjects)
            for j, source in enumerate(subject.sources)
        ]
        self.folder.mkdir(exist_ok=True)

    def script(self, name: str, phases: Sequence[Sequence[str]]) -> Command:
        """Runs each phase's commands under xargs, one phase after another."""
        lines = ["set -e"]
        for i, commands in enumerate(phases):
            (self.folder / f"{name}-{i}").write_text("\0".join(commands))
            lines.append(f"xargs -0 -n1 -P{self.bench.jobs} sh -c < {name}-{i}")
        return Command(["sh", "-c", "\n".join(lines)], self.folder)

    def sweep(self, axes: Mapping[str, object], stages: Sequence[object]) -> Command:
        programs = [
            {"name": s.name, "sources": [str(path) for path in s.sources], "flags": s.flags}
            for s in self.subjects
        ]
        pipeline = {
            "matrix": dict(axes, program=programs),
            "inputs": "${program.sources}",
            "flags": "${program.flags}",
            "stages": ["frontend", *stages, "measure"],
        }
        (self.folder / "sweep.yaml").write_text(json.dumps(pipeline))
        return sweep_command(self.bench, self.folder, "results.json")

    def race(self, rivals: Mapping[str, Command]) -> dict[str, Cost]:
        costs: dict[str, list[Cost]] = {name: [] for name in rivals}
        for _ in range(self.bench.repeats):
            for name, command in rivals.items():
                shutil.rmtree(self.folder / "cache", ignore_errors=True)
                costs[name].append(self.bench.once(command))
        return {name: min(costs[name], key=lambda cost: cost.wall) for name in rivals}

    def compare_sizes(self, configs: int) -> list[str]:
        """How many of the sweep's sizes are the script's, and how many of its results differ."""
        rows = json.loads((self.folder / "results.json").read_text())["rows"]
        same = 0
        for i, row in enumerate(rows):
            subject = self.subjects[i // configs]
            files = [
                f"{unit.stem}-{i % configs}.o" for unit in self.units if unit.subject is subject
            ]
            same += row["metrics"]["code_bytes"] == code_bytes(self.folder, files)
        if same < len(rows):
            raise CommandError(f"only {same} of the sweep's {len(rows)} sizes are the script's")
        return [f"{same} of {len(rows)}", str(len({row["digest"] for row in rows}))]


def sweep_command(bench: Bench, folder: Path, output: str) -> Command:
    cache = ["env", "-u", "MTLC_NO_CACHE", f"MTLC_CACHE_DIR={folder / 'cache'}"]
    words: list[Word] = [bench.mtlc_run, "sweep.yaml", "-j", str(bench.jobs), "-o", output]
    return Command([*cache, *words], folder)


def code_bytes(folder: Path, files: Sequence[str]) -> int:
    listing = subprocess.check_output(["llvm-size-22", "-A", *files], cwd=folder, text=True)
    return sum(int(line.split()[1]) for line in listing.splitlines() if line.startswith(".text"))


def clang(unit: Unit, *flags: str) -> str:
    return shlex.join(["clang-22", "-O2", "-c", str(unit.source), *unit.subject.flags, *flags])


def opt_and_llc(source: str, steps: Sequence[str], target: str) -> str:
    opt = shlex.join(["opt-22", "-disable-verify", f"-passes={','.join(steps)}", source])
    return f"{opt} | llc-22 -disable-verify -O2 -relocation-model=pic -filetype=obj -o {target}"


def timing_row(name: str, ours: Cost, theirs: Cost, sizes: Sequence[str]) -> list[str]:
    return [
        name,
        f"{ours.wall:.2f}",
        f"{theirs.wall:.2f}",
        f"{theirs.wall / ours.wall:.2f}x",
        *sizes,
    ]


def second_half(experiment: Experiment, title: str, steps: Sequence[str]) -> list[list[str]]:
    """Against a script that runs the front end once, and one that runs the first step once too."""
    first = steps[0]
    choices = [switch(step) for step in steps[1:]]
    configs = list(itertools.product(*choices))
    units = experiment.units
    front = [
        clang(unit, "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", f"{unit.stem}.bc")
        for unit in units
    ]
    halfway = [
        shlex.join(["opt-22", f"-passes={first}", f"{unit.stem}.bc", "-o", f"{unit.stem}.half.bc"])
        for unit in units
    ]
    work = [(unit.stem, i, config) for unit in units for i, config in enumerate(configs)]
    whole = [opt_and_llc(f"{s}.bc", [first, *config], f"{s}-{i}.o") for s, i, config in work]
    halves = [opt_and_llc(f"{s}.half.bc", config, f"{s}-{i}.half.o") for s, i, config in work]

    axes = {
        f"pass{i}": [{"name": "on", "passes": on}, {"name": "off", "passes": off}]
        for i, (on, off) in enumerate(choices)
    }
    passes = [first, *(f"${{{name}.passes}}" for name in axes)]
    stages = [{"use": "opt", "with": {"passes": text}} for text in passes]
    costs = experiment.race(
        {
            "mtlc": experiment.sweep(axes, [*stages, "emit-x86"]),
            "whole": experiment.script("whole", [front, whole]),
            "halves": experiment.script("halves", [front, halfway, halves]),
        }
    )
    sizes = experiment.compare_sizes(len(configs))
    return [
        timing_row(f"{title}; front end once", costs["mtlc"], costs["whole"], sizes),
        timing_row(f"{title}; common passes once too", costs["mtlc"], costs["halves"], ["", ""]),
    ]


def nothing_shared(experiment: Experiment) -> list[str]:
    """The processor is known to the front end, so even that differs. The script is just clang."""
    commands = [
        clang(unit, f"-march={processor}", "-o", f"{unit.stem}-{i}.o")
        for unit in experiment.units
        for i, processor in enumerate(PROCESSORS.split())
    ]
    stages = ["opt", {"use": "emit-x86", "with": {"cpu": "${cpu}"}}]
    costs = experiment.race(
        {
            "mtlc": experiment.sweep({"cpu": PROCESSORS.split()}, stages),
            "script": experiment.script("clang", [commands]),
        }
    )
    sizes = experiment.compare_sizes(len(PROCESSORS.split()))
    return timing_row("32 processors; clang -O2", costs["mtlc"], costs["script"], sizes)


def many_variants(bench: Bench, depth: int) -> list[str]:
    folder = bench.work / f"many-{depth}"
    folder.mkdir()
    (folder / "small.c").write_text(SMALL_SOURCE)
    names = [f"pass{i}" for i in range(depth)]
    stages = [{"use": "opt", "with": {"passes": f"${{{name}}}"}} for name in names]
    pipeline = {
        "inputs": ["small.c"],
        "matrix": dict.fromkeys(names, SMALL_PASSES.split()),
        "stages": ["frontend", *stages, "measure", "emit-x86", "measure"],
    }
    (folder / "sweep.yaml").write_text(json.dumps(pipeline))
    cost = bench.once(sweep_command(bench, folder, "out/"))
    with open(folder / "out" / "results.csv") as rows:
        count = sum(1 for _ in rows) - 1
    return [f"{count:,}", f"{cost.wall:.2f}", f"{cost.peak:.0f}"]


def run(bench: Bench) -> None:
    experiment = Experiment(bench, find_subjects(bench))
    print_table(
        f"Sweeps of 32 variants over {len(experiment.subjects)} programs",
        ["Variants; script", "mtlc, s", "Script, s", "Times faster", "Same size", "Distinct"],
        [
            *second_half(experiment, "5 passes left out", o2_in_steps()),
            *second_half(experiment, "5 passes added", o2_and_more()),
            nothing_shared(experiment),
        ],
    )
    print_table(
        "Many variants of one small function, with CSV, JSON and HTML results",
        ["Variants", "Seconds", "Peak MiB of any process"],
        [many_variants(bench, depth) for depth in (2, 3, 4)],
    )
