"""Every shipped pipeline through every interface that reaches it, on inputs of three sizes.

overview/rows.py has the rows. All of a row's interfaces and peers take turns in one race for each
size, and then every output is checked.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from harness import Bench, Command, CommandError, Cost, print_table
from overview.inputs import SCALES
from overview.rivals import Job
from overview.rows import STEPS_ONLY, TABLES, Row

# For each of --repeats, the time for all rows. Each takes an equal part of what is left, and
# shares it among its sizes. Every race gets at least one round.
SECONDS = 130
SHARES = {"tiny": 0.15, "usual": 0.25, "large": 0.6}
HEADER = ["Pipeline", "Input", "Through", "Peer", "Tiny", "Usual", "Large", "Growth", "Peak MiB"]
LEGEND = """\
A cell has mtlc's milliseconds with `-j {jobs}`, and how many times faster that is than the fastest
peer at that size. The large input is ten times the usual one, so a growth of 10 is linear. The peak
is that of the largest process, on the large input. After a slash comes the peer's figure."""

Costs = Mapping[str, Cost]


def check_coverage(bench: Bench) -> None:
    covered = {row.pipeline for rows in TABLES.values() for row in rows}
    for path in sorted(bench.pipelines.glob("*.yaml")):
        if STEPS_ONLY.get(path.stem, path.stem) not in covered:
            raise CommandError(f"the pipeline '{path.stem}' has no row in bench/overview/rows.py")


def measure(bench: Bench, row: Row, size: str, folder: Path, seconds: float) -> Costs:
    """A peer that is not installed is left out."""
    made = row.make(folder, SCALES[size])
    commands: dict[str, Command] = {}
    outputs = {}
    for number, (name, rival) in enumerate({**row.interfaces, **row.peers}.items()):
        output = folder / f"rival-{number}" / f"output{row.ending}"
        output.parent.mkdir()
        command = rival(Job(bench, row.pipeline, row.params, made, output))
        if name in row.peers and not shutil.which(command.words[0]):
            continue
        commands[name] = replace(
            command,
            cache=None if row.cache == "off" else output.with_name("cache"),
            empties_cache=row.cache == "empty",
            weighed=size == "large",
        )
        if row.cache == "full":
            bench.once(commands[name])
        if name in row.interfaces or not row.peers_differ:
            outputs[name] = output
    costs = bench.race(commands, 1, seconds)
    for name in {path.read_bytes(): name for name, path in outputs.items()}.values():
        if not row.check(bench, made, outputs[name]):
            raise CommandError(f"{row.pipeline}: {name} is wrong on the {size} {row.input}")
    return costs


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def lines_of(row: Row, costs: Mapping[str, Costs]) -> Iterator[list[str]]:
    peers = [name for name in row.peers if name in costs["tiny"]]
    best = {
        size: min((race[name] for name in peers), key=lambda cost: cost.wall)
        for size, race in costs.items()
        if peers
    }
    nobody = f"{', '.join(row.peers)} is not installed" if row.peers else "none exists"
    pipeline = f"`{row.pipeline}`" if row.pipeline else ""
    labels = [pipeline, row.input, " or ".join(peers) or nobody]
    for interface in row.interfaces:
        own = {size: race[interface] for size, race in costs.items()}
        sides = [own, best] if best else [own]
        cells = [
            figure(1000 * cost.wall) + (f", {figure(best[size].wall / cost.wall)}x" if best else "")
            for size, cost in own.items()
        ]
        growth = " / ".join(f"{side['large'].wall / side['usual'].wall:.1f}" for side in sides)
        peak = " / ".join(f"{side['large'].peak:.0f}" for side in sides)
        yield [*labels[:2], interface, labels[2], *cells, growth, peak]
        labels = ["", "", ""]


def is_wanted(bench: Bench, row: Row) -> bool:
    names = {row.pipeline, row.input, f"{row.pipeline}:{row.input}"}
    return not bench.only or not names.isdisjoint(bench.only)


def run(bench: Bench) -> None:
    check_coverage(bench)
    tables = {title: [row for row in TABLES[title] if is_wanted(bench, row)] for title in TABLES}
    left = sum(map(len, tables.values()))
    end = time.monotonic() + SECONDS * bench.repeats * left / sum(map(len, TABLES.values()))
    print(LEGEND.format(jobs=bench.jobs) if left else "No row of the overview has that name.")
    for title, rows in tables.items():
        lines: list[list[str]] = []
        for row in rows:
            seconds, costs = (end - time.monotonic()) / left, {}
            for size, share in SHARES.items():
                with tempfile.TemporaryDirectory(dir=bench.work) as folder:
                    costs[size] = measure(bench, row, size, Path(folder), share * seconds)
            lines += lines_of(row, costs)
            left -= 1
        if lines:
            print_table(title, HEADER, lines, labels=4)
