"""Measuring and printing, shared by every suite.

A busy machine changes speed from one minute to the next, so rivals take turns, and the figure for
each is its best turn.
"""

import math
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_TURNS = 40
Word = str | Path


@dataclass(frozen=True)
class Command:
    """One process. It fails the benchmark unless it exits with `status`."""

    words: Sequence[Word]
    cwd: Path | None = None
    stdin: Path | None = None
    stdout: Path | None = None
    status: int = 0
    cache: Path | None = None  # mtlc's or ccache's; every other command runs without one
    empties_cache: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    # A child's peak counts this process's own, unless a small program starts it.
    weighed: bool = False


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

    @property
    def pipelines(self) -> Path:
        return self.build / "share" / "mtlc" / "pipelines"

    def api_client(self, *sources: Path) -> Path:
        """A program that links libmtlc. It is built once, and named after its first source."""
        program, library = self.work / sources[0].stem, self.build / "lib"
        flags = ["-O2", f"-I{ROOT}/framework/include", f"-L{library}", f"-Wl,-rpath,{library}"]
        if not program.exists():
            self.once(Command(["gcc", *sources, "-o", program, *flags, "-lmtlc"]))
        return program

    def once(self, command: Command) -> Cost:
        errors, weight = self.work / "stderr", self.work / "weight"
        variables = {**os.environ, **command.variables}
        if command.cache:
            folder = str(command.cache)
            variables.update(MTLC_NO_CACHE="0", MTLC_CACHE_DIR=folder, CCACHE_DIR=folder)
            if command.empties_cache:
                shutil.rmtree(folder, ignore_errors=True)
        scales: list[Word] = ["time", "-q", "-f%M", "-o", weight] if command.weighed else []
        with (
            open(command.stdin or os.devnull, "rb") as stdin,
            open(command.stdout or os.devnull, "wb") as stdout,
            open(errors, "wb") as stderr,
        ):
            start = time.perf_counter()
            process = subprocess.Popen(
                [*scales, *command.words],
                cwd=command.cwd,
                env=variables,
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
        peak = int(weight.read_text()) if command.weighed else usage.ru_maxrss
        return Cost(wall, usage.ru_utime + usage.ru_stime, peak / 1024)

    def printed(self, command: Command) -> str:
        path = self.work / "printed"
        self.once(replace(command, stdout=path))
        return path.read_text(errors="surrogateescape")

    def race(
        self, rivals: Mapping[str, Command], repeats: int | None = None, seconds: float = 0
    ) -> dict[str, Cost]:
        """Runs the rivals in turn, starting one later each round, and gives each one's best.

        After `repeats` rounds it goes on while another would end within `seconds` of the start."""
        names, start = list(rivals), time.perf_counter()
        costs: dict[str, list[Cost]] = {name: [] for name in names}
        turn = 0
        while turn < (repeats or self.repeats) or (
            turn < MAX_TURNS and (time.perf_counter() - start) * (turn + 1) / turn < seconds
        ):
            for name in names[turn % len(names) :] + names[: turn % len(names)]:
                costs[name].append(self.once(rivals[name]))
            turn += 1
        return {name: min(costs[name], key=lambda cost: cost.wall) for name in names}


def shell_words(words: Iterable[Word]) -> str:
    return shlex.join(map(str, words))


def shell_pipe(commands: Iterable[Iterable[Word]]) -> str:
    return " | ".join(map(shell_words, commands))


def make_command(
    bench: Bench, path: Path, rules: Mapping[str, str], cwd: Path | None = None
) -> Command:
    """Writes each rule and its shell command to `path`. The first rule is the goal."""
    lines = [f"{rule}\n\t{recipe.replace('$', '$$')}\n" for rule, recipe in rules.items()]
    path.write_text("".join(lines))
    return Command(["make", "-sB", "-j", str(bench.jobs), "-f", path], cwd or path.parent)


def geometric_mean(values: Iterable[float]) -> float:
    logarithms = [math.log(value) for value in values]
    return math.exp(sum(logarithms) / len(logarithms))


def print_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1
) -> None:
    """Prints Markdown that also reads well in a terminal. The first `labels` columns are text."""
    widths = [max(3, *(len(row[i]) for row in [header, *rows])) for i in range(len(header))]
    rule = ["-" * (width - 1) + "-:"[i >= labels] for i, width in enumerate(widths)]
    print(f"\n### {title}\n")
    for row in [header, rule, *rows]:
        cells = [
            cell.ljust(width) if i < labels else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
