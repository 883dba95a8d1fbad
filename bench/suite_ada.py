"""Ada: `native` against `gnatmake -O2`, in the time to build and the time to run.

Both start from nothing, with as many jobs, and both programs must print the same.
"""

from pathlib import Path

from harness import ROOT, Bench, Command, CommandError, geometric_mean, print_table

XMLADA = Path("/usr/share/ada/adainclude")
PROGRAMS: dict[str, tuple[Path, list[str]]] = {
    "countdown": (ROOT / "examples/ada/countdown.adb", []),
    "numeric": (ROOT / "bench/ada/numeric.adb", []),
    "collections": (ROOT / "bench/ada/collections.adb", []),
    "documents": (
        ROOT / "bench/ada/documents.adb",
        [f"-I{XMLADA}/xmlada_{part}" for part in ["dom", "input", "sax", "schema", "unicode"]],
    ),
}
# Below this, a run time is that of starting a process.
SHORTEST_RUN = 0.02


def run(bench: Bench) -> None:
    rows, gains = [], []
    for name, (main, flags) in PROGRAMS.items():
        if bench.only and name not in bench.only:
            continue
        folder, jobs = bench.work / name, f"-j{bench.jobs}"
        folder.mkdir()
        ours, theirs = folder / "ours", folder / "theirs"
        builds = bench.race(
            {
                "mtlc": Command(
                    [bench.mtlc_run, bench.pipeline, main, "-o", ours, jobs, "--", *flags]
                ),
                "gnatmake": Command(
                    ["gnatmake", "-q", "-f", "-O2", jobs, main, "-o", theirs, *flags], folder
                ),
            }
        )
        programs = {"mtlc": Command([ours]), "gnatmake": Command([theirs])}
        if len({bench.printed(program) for program in programs.values()}) != 1:
            raise CommandError(f"the two builds of {name} print different things")
        runs = bench.race(programs, seconds=2)
        gains.append(builds["gnatmake"].wall / builds["mtlc"].wall)
        ratio = runs["mtlc"].wall / runs["gnatmake"].wall
        rows.append(
            [
                name,
                f"{builds['gnatmake'].wall:.2f}",
                f"{builds['mtlc'].wall:.2f}",
                f"{gains[-1]:.2f}x",
                f"{ratio:.2f}" if runs["gnatmake"].wall > SHORTEST_RUN else "-",
            ]
        )
    if rows:
        rows.append(["geometric mean", "", "", f"{geometric_mean(gains):.2f}x", ""])
        header = ["Program", "gnatmake -O2, s", "mtlc, s", "Builds faster", "Run time / gnatmake's"]
        print_table(f"Ada, -j {bench.jobs}", header, rows)
