"""The C API: from the builder to an object, and the speed of the code.

Set MTLC_BENCH_PEER to bench/api_client.c built against Mettle's libmtlc to compare with that.
"""

import os
import statistics
from pathlib import Path

from harness import ROOT, Bench, Command, CommandError, geometric_mean, print_table

# The program, its functions, and the rounds in one process.
COMPILED = [("loops", 20, 21), ("loops", 2000, 2), ("branches", 20, 21), ("branches", 2000, 2)]
RUN = {
    "fibonacci": 37,
    "sieve": 150,
    "matrix": 500,
    "sort": 25000,
    "histogram": 20000000,
    "divisors": 1800,
    "collatz": 500000,
    "sum64": 60000,
    "sum32": 60000,
    "dot32": 60000,
    "fill": 60000,
}


def find_clients(bench: Bench) -> dict[str, Path]:
    own = bench.api_client(ROOT / "bench" / "api_client.c")
    peer = os.environ.get("MTLC_BENCH_PEER")
    return {"mtlc": own, **({"peer": Path(peer).resolve()} if peer else {})}


def compile_with(bench: Bench, client: Path, *arguments: str | int) -> list[float]:
    """Leaves `object.o`, and gives each round's milliseconds."""
    said = bench.work / "rounds"
    bench.once(Command([client, *map(str, arguments), bench.work / "object.o"], stdout=said))
    return [float(word) for word in said.read_text().split()]


def link(bench: Bench, name: str) -> Command:
    program = bench.work / name
    bench.once(Command(["gcc", "-no-pie", bench.work / "object.o", "-o", program]))
    return Command([program], stdout=program.with_suffix(".out"))


def check_agreement(commands: dict[str, Command], program: str) -> None:
    printed = {command.stdout.read_text() for command in commands.values() if command.stdout}
    if len(printed) != 1:
        raise CommandError(f"the builds of {program} disagree: {sorted(printed)}")


def measure_compiling(bench: Bench, clients: dict[str, Path], level: int) -> None:
    rows = []
    for program, size, rounds in COMPILED:
        times: dict[str, list[list[float]]] = {name: [] for name in clients}
        built = {}
        for turn in range(bench.repeats):
            for name, client in clients.items():
                times[name].append(compile_with(bench, client, program, size, level, rounds))
                if turn == 0:
                    built[name] = link(bench, name)
        bench.race(built, 1)
        check_agreement(built, program)
        first = [min(turn[0] for turn in turns) for turns in times.values()]
        warm = [min(statistics.median(turn[1:]) for turn in turns) for turns in times.values()]
        row = [f"{size} {program}"]
        for figures in (first, warm):
            row += [f"{figure:.2f}" for figure in figures]
            row += [f"{figure / figures[0]:.2f}" for figure in figures[1:]]
        rows.append(row)
    columns = [*clients, *["times faster"] * (len(clients) - 1)]
    header = [f"{when}: {column}" for when in ("first", "warm") for column in columns]
    print_table(f"Builder to object at level {level}, ms", ["functions", *header], rows)


def measure_start(bench: Bench, clients: dict[str, Path]) -> None:
    words = ["loops", "20", "0", "0", str(bench.work / "object.o")]
    costs = bench.race({name: Command([path, *words]) for name, path in clients.items()}, 20)
    rows = [[name, f"{1000 * cost.wall:.1f}"] for name, cost in costs.items()]
    print_table("A process that loads the library and compiles nothing", ["library", "ms"], rows)


def measure_code(bench: Bench, clients: dict[str, Path]) -> None:
    builds = [(name, 1) for name in clients] + [("mtlc", 0), ("mtlc", 2)]
    rows, ratios = [], []
    for program, size in RUN.items():
        built = {}
        for name, level in builds:
            compile_with(bench, clients[name], program, size, level, 1)
            built[f"{name}-{level}"] = link(bench, f"{name}-{level}")
        walls = [cost.wall for cost in bench.race(built).values()]
        check_agreement(built, program)
        ratios.append([wall / walls[0] for wall in walls[1:]])
        rows.append([program, f"{1000 * walls[0]:.0f}", *(f"{each:.2f}" for each in ratios[-1])])
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
    header = ["program", "mtlc 1, ms", *(f"{name} {level}" for name, level in builds[1:])]
    print_table("Run time, relative to mtlc at level 1", header, [*rows, ["mean", "", *means]])


def run(bench: Bench) -> None:
    clients = find_clients(bench)
    for level in (0, 1):
        if not bench.only or f"level{level}" in bench.only:
            measure_compiling(bench, clients, level)
    if not bench.only or "start" in bench.only:
        measure_start(bench, clients)
    if not bench.only or "code" in bench.only:
        measure_code(bench, clients)
