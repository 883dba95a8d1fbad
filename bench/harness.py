"""Measuring and printing, shared by every suite.

A busy machine changes speed from one minute to the next, so rivals take turns, and the figure for
each is its best turn.
"""

import math
import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Word = str | Path


@dataclass(frozen=True)
class Command:
    """One process. It fails the benchmark unless it exits with `status`."""

    words: Sequence[Word]
    cwd: Path | None = None
    stdin: Path | None = None
    stdout: Path | None = None
    status: int = 0
    cache: Path | None = None  # mtlc's; every other command runs without one


@dataclass(frozen=True)
class Cost:
    """Seconds, and the largest resident size of any one process in MiB."""

    wall: float
    cpu: float
    peak: float


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Bench:
    build: Path
    work: Path
    repeats: int
    jobs: int
    program_folders: Sequence[Path]
    only: Sequence[str]
    pipeline: str

    @property
    def mtlc_run(self) -> Path:
        return self.build / "bin" / "mtlc-run"

    def once(self, command: Command) -> Cost:
        errors = self.work / "stderr"
        cache_variables = {"MTLC_NO_CACHE": "0", "MTLC_CACHE_DIR": str(command.cache)}
        cache_variables = cache_variables if command.cache else {}
        with (
            open(command.stdin or os.devnull, "rb") as stdin,
            open(command.stdout or os.devnull, "wb") as stdout,
            open(errors, "wb") as stderr,
        ):
            start = time.perf_counter()
            process = subprocess.Popen(
                command.words,
                cwd=command.cwd,
                env={**os.environ, **cache_variables},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != command.status:
            words = " ".join(map(str, command.words))
            said = errors.read_text(errors="replace")[-2000:]
            raise CommandError(f"exit code {process.returncode} from {words}\n{said}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def race(self, rivals: Mapping[str, Command], repeats: int | None = None) -> dict[str, Cost]:
        """Runs the rivals in turn, starting one later each round, and gives each one's best."""
        names = list(rivals)
        costs: dict[str, list[Cost]] = {name: [] for name in names}
        for turn in range(repeats or self.repeats):
            for name in names[turn % len(names) :] + names[: turn % len(names)]:
                costs[name].append(self.once(rivals[name]))
        return {name: min(costs[name], key=lambda cost: cost.wall) for name in names}


def geometric_mean(values: Iterable[float]) -> float:
    logarithms = [math.log(value) for value in values]
    return math.exp(sum(logarithms) / len(logarithms))


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown that also reads well in a terminal."""
    widths = [max(3, *(len(row[i]) for row in [header, *rows])) for i in range(len(header))]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print(f"\n### {title}\n")
    for row in [header, rule, *rows]:
        cells = [row[0].ljust(widths[0])]
        cells += [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)]
        print("| " + " | ".join(cells) + " |", flush=True)
