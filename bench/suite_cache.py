"""The cache: a rebuild after an edit, a rebuild after none, and what a first build pays."""

import re
import statistics
from dataclasses import replace
from pathlib import Path

from harness import ROOT, Bench, Command, Word, print_table

DUKTAPE = Path("/usr/share/duktape")
SMALL = ROOT / "examples" / "hello" / "hello.c"
EDITS = 12
DEFINITION = re.compile(r"^DUK_\w+ [^;(]*\(duk_hthread \*thr[^;{]*\) \{$", re.MULTILINE)


def mtlc(bench: Bench, source: Path, cache: Path | None) -> Command:
    words: list[Word] = [bench.mtlc_run, bench.pipeline, source, "-o", bench.work / "mtlc.o"]
    return Command([*words, "-j", str(bench.jobs), "--", f"-I{DUKTAPE}"], cache=cache)


def clang(bench: Bench, source: Path, *launcher: Word) -> Command:
    words: list[Word] = ["clang-22", "-O2", f"-I{DUKTAPE}", "-c", source]
    return Command([*launcher, *words, "-o", bench.work / "clang.o"])


def after_an_edit(bench: Bench, cache: Path) -> None:
    """Adds a statement to one function at a time, at even distances through the file."""
    text = (DUKTAPE / "duktape.c").read_text()
    source = bench.work / "duktape.c"
    source.write_text(text)
    bench.once(mtlc(bench, source, cache))
    built = (bench.work / "mtlc.o").read_bytes()
    places = [match.end() for match in DEFINITION.finditer(text)]
    ours, theirs = [], []
    for at in places[len(places) // EDITS // 2 :: len(places) // EDITS]:
        source.write_text(f"{text[:at]} if (thr->callstack_top == {at}) thr->state++;{text[at:]}")
        seconds = bench.once(mtlc(bench, source, cache)).wall
        # The preprocessor leaves some functions out.
        if (bench.work / "mtlc.o").read_bytes() != built:
            ours.append(seconds)
            if len(ours) % 4 == 1:
                theirs.append(bench.once(clang(bench, source)).wall)
    peer = statistics.median(theirs)
    rows = [
        [name, f"{seconds:.2f}", f"{peer:.2f}", f"{peer / seconds:.2f}"]
        for name, seconds in [
            ("best", min(ours)),
            ("median", statistics.median(ours)),
            ("worst", max(ours)),
        ]
    ]
    header = [f"Of {len(ours)} edits", "mtlc s", "clang -O2 s", "Ratio"]
    print_table("duktape.c, after editing one function", header, rows)


def hit_and_first_build(bench: Bench, source: Path, cache: Path, repeats: int) -> list[str]:
    ours = mtlc(bench, source, cache)
    theirs = replace(clang(bench, source, "ccache"), cache=bench.work / "ccache")
    hits = bench.race({"mtlc": ours, "ccache": theirs}, 30)
    firsts = {"empty": replace(ours, empties_cache=True), "off": mtlc(bench, source, None)}
    empty, off = bench.race(firsts, repeats).values()
    return [
        source.name,
        *(f"{hits[name].wall * 1e3:.1f}" for name in hits),
        f"{hits['ccache'].wall / hits['mtlc'].wall:.2f}",
        f"{empty.wall / off.wall - 1:+.1%}",
    ]


def run(bench: Bench) -> None:
    cache = bench.work / "cache"
    after_an_edit(bench, cache)
    print_table(
        "With no edit, and with an empty cache",
        ["File", "mtlc hit ms", "ccache hit ms", "Ratio", "First build pays"],
        [
            hit_and_first_build(bench, DUKTAPE / "duktape.c", cache, bench.repeats),
            hit_and_first_build(bench, SMALL, cache, 10 * bench.repeats),
        ],
    )
