"""`ml`: the folds that it finds, the bytes that it saves and their price, and its network's worth.

The baseline is the same pipeline with `model: none`, which gives the code of clang -Oz, or for
speed of clang -O2. Times are processor time.
"""

import json
import random
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, CommandError, Word, geometric_mean, print_table
from programs import Program, find_programs
from suite_native import time_run

ROOT = Path(__file__).resolve().parent.parent
NO_MODEL = ["--set", "model=none"]
LARGE_BUDGET = ["--set", "budget=200"]
WORK_SHARES = (0.05, 0.1, 0.2, 0.5)
CSMITH_PROGRAMS = 500
CSMITH_SECONDS = 2


def function_sizes(path: Path) -> dict[str, int]:
    """Private functions of one name count together."""
    sizes: dict[str, int] = {}
    for line in subprocess.check_output(["llvm-nm-22", "-S", path], text=True).splitlines():
        if match := re.fullmatch(r"\w+ (\w+) [tTW] (.+)", line):
            sizes[match[2]] = sizes.get(match[2], 0) + int(match[1], 16)
    return sizes


def text_size(path: Path) -> int:
    table = subprocess.check_output(["llvm-size-22", "-A", path], text=True)
    return sum(int(size) for size in re.findall(r"^\.text\S*\s+(\d+)", table, re.MULTILINE))


def build(bench: Bench, program: Program, name: str, options: Sequence[str] = ()) -> Command:
    words: list[Word] = [bench.mtlc_run, "ml", *program.sources, "-o", bench.work / name]
    words += [*options, "-j", str(bench.jobs), "--", "-w", *program.flags]
    return Command(words, program.directory)


def printed_by(bench: Bench, program: Program, name: str) -> bytes:
    """Under one name, which some programs print."""
    printed, copy = bench.work / "printed", bench.work / "program"
    copy.unlink(missing_ok=True)
    copy.hardlink_to(bench.work / name)
    bench.once(Command([copy, *program.arguments], program.directory, program.stdin, printed))
    return printed.read_bytes() if program.compare_output else b""


def check_output(bench: Bench, program: Program, names: Sequence[str]) -> None:
    expected = printed_by(bench, program, "plain")
    if any(printed_by(bench, program, name) != expected for name in names):
        raise CommandError(f"{program.name} prints something else after ml-rewrite")


# ---- Missed folds ---------------------------------------------------------------------------


def compile_alone(bench: Bench, function: str, options: Sequence[str]) -> tuple[int, float]:
    source, output = bench.work / "case.ll", bench.work / "case.o"
    source.write_text(function)
    cost = bench.once(Command([bench.mtlc_run, "ml", source, "-o", output, *options]))
    return sum(function_sizes(output).values()), cost.cpu


def find_folds(bench: Bench, files: Sequence[Path]) -> list[str]:
    smaller, found, missed, slowest = 0, 0, [], 0.0
    for path in files:
        functions = re.finditer(r"^define [^@]*@(\w+).*?^}\n", path.read_text(), re.M | re.S)
        named = {match[1]: match[0] for match in functions}
        for name in (name for name in named if name.startswith("src")):
            before, _ = compile_alone(bench, named[name], NO_MODEL)
            wanted, _ = compile_alone(bench, named["tgt" + name[3:]], NO_MODEL)
            after, seconds = compile_alone(bench, named[name], [])
            smaller += wanted < before
            found += after <= wanted < before
            missed += [name[4:] or path.stem] * (wanted < min(before, after))
            slowest = max(slowest, seconds)
    return [str(smaller), str(found), f"{found / smaller:.0%}", f"{slowest:.2f}", " ".join(missed)]


def missed_folds(bench: Bench) -> None:
    sets = {
        "tests/ml/Inputs/missed": sorted((ROOT / "tests/ml/Inputs/missed").glob("*.ll")),
        "bench/missed.ll": [ROOT / "bench/missed.ll"],
    }
    print_table(
        "Folds that LLVM misses, from @src alone: found if the code is no larger than @tgt's",
        ["", "@tgt is smaller", "found", "share", "slowest s", "not found"],
        [[name, *find_folds(bench, files)] for name, files in sets.items()],
    )


# ---- Programs -------------------------------------------------------------------------------


def measure_size(bench: Bench, program: Program) -> list[float]:
    rivals = {"plain": build(bench, program, "plain", NO_MODEL), "ml": build(bench, program, "ml")}
    costs = bench.race(rivals)
    thorough = bench.once(build(bench, program, "thorough", LARGE_BUDGET))
    check_output(bench, program, ["ml", "thorough"])
    plain, small, smaller = (text_size(bench.work / name) for name in ("plain", "ml", "thorough"))
    before, after = function_sizes(bench.work / "plain"), function_sizes(bench.work / "ml")
    grown = sum(after[name] > before[name] for name in before)
    seconds = costs["plain"].cpu
    return [
        plain,
        grown,
        small / plain,
        costs["ml"].cpu / seconds,
        smaller / plain,
        thorough.cpu / seconds,
    ]


def sizes(bench: Bench, programs: Sequence[Program]) -> None:
    def changes(ratios: Sequence[float]) -> list[str]:
        return [f"{ratio - 1:+.{0 if i % 2 else 2}%}" for i, ratio in enumerate(ratios)]

    results = {program.name: measure_size(bench, program) for program in programs}
    rows = [[name, f"{row[0]:,}", str(row[1]), *changes(row[2:])] for name, row in results.items()]
    columns = list(zip(*results.values(), strict=True))[2:]
    rows.append(["geometric mean", "", "", *changes([geometric_mean(c) for c in columns])])
    rows.append(["worst", "", "", *changes([max(column) for column in columns])])
    header = ["", ".text at -Oz", "functions grown", ".text", "compile time"]
    print_table("goal: size", [*header, ".text, budget 200", "compile time, budget 200"], rows)


def speeds(bench: Bench, programs: Sequence[Program]) -> None:
    rows = []
    for program in programs:
        built = {name: bench.work / name for name in ("plain", "ml")}
        bench.once(build(bench, program, "plain", ["--set", "goal=speed", *NO_MODEL]))
        bench.once(build(bench, program, "ml", ["--set", "goal=speed"]))
        if built["plain"].read_bytes() == built["ml"].read_bytes():
            rows.append([program.name, "the same code", ""])
            continue
        check_output(bench, program, ["ml"])
        seconds = time_run(bench, program, {**built, "again": built["plain"]})
        ratios = [seconds[name] / seconds["plain"] for name in ("ml", "again")]
        rows.append([program.name, *(f"{ratio - 1:+.1%}" for ratio in ratios)])
    print_table("goal: speed", ["", "run time", "the baseline against itself"], rows)


# ---- The network ----------------------------------------------------------------------------


@dataclass(frozen=True)
class Place:
    """One place that was searched. `work` is that of the search and of the proofs together."""

    estimate: int
    promise: float
    saved: int
    work: int
    solver_work: int


def survey(bench: Bench, program: Program, model: str) -> list[Place]:
    places = []
    for source in program.sources:
        output = bench.work / "survey.json"
        words: list[Word] = [bench.mtlc_run, ROOT / "training/survey.yaml", source, "-o", output]
        words += ["--set", f"model={model}", "--", "-Oz", *program.compile_flags]
        bench.once(Command(words, program.directory))
        for line in output.read_text().splitlines():
            places += [
                Place(
                    found["estimate"],
                    found["predicted_gain"] / max(found["predicted_effort"], 1),
                    max(found["saved"], 0),
                    found["searching"] + found["proving"],
                    found["solver_work"],
                )
                for found in json.loads(line)["proposals"]
            ]
    return places


def saved_within(places: Sequence[Place], cost: Callable[[Place], int], limit: float) -> int:
    saved = spent = 0
    for place in places:
        spent += cost(place)
        saved += place.saved if spent <= limit else 0
    return saved


def rankings(bench: Bench, programs: Sequence[Program]) -> None:
    every = [place for program in programs for place in survey(bench, program, "none")]
    guided = [place for program in programs for place in survey(bench, program, "")]
    total = sum(place.saved for place in every)
    if not total:
        return
    shuffled = [random.Random(seed).sample(every, len(every)) for seed in range(20)]
    orders = {
        "the network": [sorted(guided, key=lambda place: -place.promise)],
        "costliest first": [sorted(order, key=lambda place: -place.estimate) for order in shuffled],
        "random": shuffled,
    }
    measures: dict[str, Callable[[Place], int]] = {
        "search and proof": lambda place: place.work,
        "Z3 alone": lambda place: place.solver_work,
    }
    rows = []
    for measure, cost in measures.items():
        whole = sum(map(cost, every))
        for name, runs in orders.items():
            sums = [
                sum(saved_within(run, cost, share * whole) for run in runs) for share in WORK_SHARES
            ]
            rows.append([name, measure, *(f"{saved / len(runs) / total:.0%}" for saved in sums)])
    print_table(
        f"Of the {total:,} bytes that searching all {len(every):,} places finds, by work spent",
        ["ranking", "work of", *(f"{share:.0%}" for share in WORK_SHARES)],
        rows,
    )


# ---- Random programs ------------------------------------------------------------------------


def csmith_agreement(bench: Bench, first: int = 1, count: int = CSMITH_PROGRAMS) -> None:
    """Programs that do not end under clang either are replaced by others."""
    flags = ["-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
    program = Program("csmith", bench.work, [bench.work / "random.c"], flags, [], None, True)
    seed, compared, changed = first, 0, 0
    while compared < count:
        options = ["--seed", str(seed), "--max-funcs", "4", "--no-packed-struct", "-o", "random.c"]
        bench.once(Command(["csmith", *options], bench.work))
        bench.once(
            Command(["clang-22", "-Oz", "-w", *flags, "random.c", "-o", "plain"], bench.work)
        )
        goal, seed = "speed" if seed % 4 == 0 else "size", seed + 1
        limited = ["prlimit", f"--cpu={CSMITH_SECONDS}", "--core=0", "./plain"]
        if subprocess.run(limited, cwd=bench.work, capture_output=True).returncode:
            continue
        bench.once(build(bench, program, "ml", ["--set", f"goal={goal}", *LARGE_BUDGET]))
        changed += b" 0 applied" not in (bench.work / "stderr").read_bytes()
        check_output(bench, program, ["ml"])
        compared += 1
    print_table(
        "csmith",
        ["", "agree with clang", "were rewritten"],
        [["programs", str(compared), str(changed)]],
    )


def run(bench: Bench) -> None:
    """`--only` takes the name of a program, or folds, or csmith."""
    programs = find_programs(bench)
    if not bench.only or "folds" in bench.only:
        missed_folds(bench)
    if programs:
        sizes(bench, programs)
        speeds(bench, programs)
        rankings(bench, programs)
    if not bench.only or "csmith" in bench.only:
        csmith_agreement(bench)
