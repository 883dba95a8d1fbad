"""`ml`: the folds that it finds, the bytes that it saves and their price, and its network's worth.

The baseline is the same pipeline with `model: none`, which gives the code of clang -Oz, or for
speed of clang -O2. Times are processor time.
"""

import json
import random
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import ROOT, Bench, Command, CommandError, Word, geometric_mean, print_table
from programs import Program, find_programs
from suite_native import time_run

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


def printed_by(bench: Bench, program: Program, name: str) -> str:
    """Under one name, which some programs print."""
    copy = bench.work / "program"
    copy.unlink(missing_ok=True)
    copy.hardlink_to(bench.work / name)
    printed = bench.printed(Command([copy, *program.arguments], program.directory, program.stdin))
    return printed if program.compare_output else ""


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
        # A pair that is refuted would stop the run here.
        bench.once(Command([bench.mtlc_run, "check-pair", path, "--set", "budget=200000"]))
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


def write_rival_models(bench: Bench) -> dict[str, Path]:
    """The network's layout with other weights: chance ones, and ones that pass on the estimate."""
    sys.path.append(str(ROOT / "training"))
    from rewrite_layout import GAIN, SHAPES, SHARE, VERSION, WIDTH
    from weights import write_weights

    paths = {}
    dice = random.Random(0)
    for name, scale, output, bias in (("chance", 0.15, GAIN, 4), ("estimate", 0, SHARE, 0.5)):
        tensors = {
            key: ((rows, WIDTH), [dice.uniform(-scale, scale) for _ in range(rows * WIDTH)])
            for key, rows in SHAPES.items()
        }
        tensors["output"][1][-WIDTH + output] = bias
        paths[name] = bench.work / f"{name}.safetensors"
        write_weights(paths[name], "ml-rewrite", VERSION, tensors)
    return paths


def measure_size(bench: Bench, program: Program, rivals: dict[str, Path]) -> dict[str, float]:
    """Ratios to the baseline, after its own size and the count of functions that grew."""
    costs = bench.race(
        {"plain": build(bench, program, "plain", NO_MODEL), "ml": build(bench, program, "ml")}
    )
    costs["more"] = bench.once(build(bench, program, "more", LARGE_BUDGET))
    for name, model in rivals.items():
        bench.once(build(bench, program, name, ["--set", f"model={model}"]))
    check_output(bench, program, ["ml", "more"])
    text = {name: text_size(bench.work / name) for name in ("plain", "ml", "more", *rivals)}
    before, after = function_sizes(bench.work / "plain"), function_sizes(bench.work / "ml")
    return {
        ".text at -Oz": text["plain"],
        "functions grown": sum(after[name] > before[name] for name in before),
        ".text": text["ml"] / text["plain"],
        "time": costs["ml"].cpu / costs["plain"].cpu,
        **{f".text, by {name}": text[name] / text["plain"] for name in rivals},
        ".text, budget 200": text["more"] / text["plain"],
        "time, budget 200": costs["more"].cpu / costs["plain"].cpu,
    }


def sizes(bench: Bench, programs: Sequence[Program]) -> None:
    def cell(column: str, value: float) -> str:
        digits = 0 if column.startswith("time") else 2
        return f"{value:,}" if isinstance(value, int) else f"{value - 1:+.{digits}%}"

    rivals = write_rival_models(bench)
    results = {program.name: measure_size(bench, program, rivals) for program in programs}
    columns = list(results[programs[0].name])
    rows = [[name, *(cell(*item) for item in row.items())] for name, row in results.items()]
    summaries: dict[str, Callable[[list[float]], float]] = {
        "geometric mean": geometric_mean,
        "worst": max,
    }
    for title, summary in summaries.items():
        cells = [cell(key, summary([row[key] for row in results.values()])) for key in columns[2:]]
        rows.append([title, "", "", *cells])
    print_table("goal: size, and its compile time", ["", *columns], rows)


def speeds(bench: Bench, programs: Sequence[Program]) -> None:
    rows = []
    for program in programs:
        plain, rewritten = bench.work / "plain", bench.work / "ml"
        bench.once(build(bench, program, "plain", ["--set", "goal=speed", *NO_MODEL]))
        bench.once(build(bench, program, "ml", ["--set", "goal=speed"]))
        if plain.read_bytes() == rewritten.read_bytes():
            rows.append([program.name, "the same code", ""])
            continue
        # This also checks that "mtlc" prints what "clang" does.
        seconds = time_run(bench, program, {"mtlc": rewritten, "clang": plain, "again": plain})
        ratios = [seconds[name] / seconds["clang"] for name in ("mtlc", "again")]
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


def shuffles(places: Sequence[Place]) -> list[list[Place]]:
    return [random.Random(seed).sample(places, len(places)) for seed in range(20)]


def in_hindsight(places: Sequence[Place], cost: Callable[[Place], int]) -> list[Place]:
    return sorted(places, key=lambda place: -place.saved / max(cost(place), 1))


def rankings(bench: Bench, programs: Sequence[Program]) -> None:
    every = [place for program in programs for place in survey(bench, program, "none")]
    guided = [place for program in programs for place in survey(bench, program, "")]
    total = sum(place.saved for place in every)
    if not total:
        return
    shuffled = shuffles(every)
    orders = {
        "the network": [sorted(guided, key=lambda place: -place.promise)],
        "costliest first": [sorted(order, key=lambda place: -place.estimate) for order in shuffled],
        "random": shuffled,
        "random, with the network's shapes": shuffles(guided),
    }
    measures: dict[str, Callable[[Place], int]] = {
        "search and proof": lambda place: place.work,
        "Z3 alone": lambda place: place.solver_work,
    }
    rows = []
    for measure, cost in measures.items():
        whole = sum(map(cost, every))
        orders["hindsight"] = [in_hindsight(every, cost)]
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
        rewriting = build(bench, program, "ml", ["--set", f"goal={goal}", *LARGE_BUDGET])
        bench.once(replace(rewriting, stdout=bench.work / "report"))
        changed += bool(re.search(r" [1-9]\d* applied", (bench.work / "report").read_text()))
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
