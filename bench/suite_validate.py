"""The validator: time for one pair, and verdicts for LLVM's passes over Duktape."""

import re
import statistics
from pathlib import Path

from harness import ROOT, Bench, Command, CommandError, print_table

PAIRS = ROOT / "tests" / "validate" / "Inputs" / "pairs"
DUKTAPE = Path("/usr/share/duktape/duktape.c")
PASSES = ["instcombine<no-verify-fixpoint>", "simplifycfg", "sroa", "gvn"]
VERDICTS = ["proven", "bounded", "tested", "unknown", "refuted"]
EMPTY_PAIR = "define void @src() {\n  ret void\n}\ndefine void @tgt() {\n  ret void\n}\n"
PIPELINE = """\
params: {pass: sroa}
stages:
  - frontend
  - use: opt
    with: {passes: "${pass}"}
    validate: true
  - emit-llvm
"""


def measure_pairs(bench: Bench) -> None:
    """Each pair races an empty one, whose time is that of starting the process."""
    empty, said = bench.work / "empty.ll", bench.work / "verdict"
    empty.write_text(EMPTY_PAIR)
    rows, everything = [], []
    for kind, expected in [("wrong", "refuted"), ("right", "proven"), ("missed", "proven")]:
        times, good = [], 0
        for pair in sorted((PAIRS / kind).glob("*.ll")):
            status = 3 if expected == "refuted" else 0
            costs = bench.race(
                {
                    "pair": Command(
                        [bench.mtlc_run, "check-pair", pair], stdout=said, status=status
                    ),
                    "start": Command([bench.mtlc_run, "check-pair", empty]),
                }
            )
            good += said.read_text().split()[0] == expected
            times.append(max(0.0, 1000 * (costs["pair"].wall - costs["start"].wall)))
        everything += times
        rows.append([kind, f"{good} of {len(times)} {expected}", *summary(times)])
    rows.append(["all", "", *summary(everything)])
    print_table(
        "check-pair, less process start", ["pairs", "verdicts", "median ms", "worst ms"], rows
    )


def summary(times: list[float]) -> list[str]:
    return [f"{statistics.median(times):.1f}", f"{max(times):.1f}"]


def measure_duktape(bench: Bench, passes: list[str]) -> None:
    pipeline = bench.work / "validate.yaml"
    pipeline.write_text(PIPELINE)
    rows = []
    for name in passes:
        words = ["-j", str(bench.jobs), "--set", f"pass={name}", "-o", str(bench.work / "out.bc")]
        cost = bench.once(Command([bench.mtlc_run, pipeline, DUKTAPE, *words]))
        said = (bench.work / "stderr").read_text()
        counts = {word: int(n) for n, word in re.findall(rf"(\d+) ({'|'.join(VERDICTS)})", said)}
        changed = sum(counts.values())
        if not changed:
            raise CommandError(f"{name} changed no function:\n{said}")
        share = (counts["proven"] + counts["bounded"]) / changed
        cells = [str(changed), *(str(counts[verdict]) for verdict in VERDICTS), f"{share:.0%}"]
        rows.append([name.split("<")[0], *cells, f"{cost.wall:.0f}", f"{cost.peak:.0f}"])
    header = ["pass", "changed", *VERDICTS, "proven or bounded", "seconds", "MiB"]
    print_table(f"validate over duktape.c, -j{bench.jobs}", header, rows)


def run(bench: Bench) -> None:
    if not bench.only or "pairs" in bench.only:
        measure_pairs(bench)
    everything = not bench.only or "duktape" in bench.only
    passes = [name for name in PASSES if everything or name.split("<")[0] in bench.only]
    if passes:
        measure_duktape(bench, passes)
