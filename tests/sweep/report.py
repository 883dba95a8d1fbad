# REQUIRES: chromium
# UNSUPPORTED: sanitized
# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/loop.ll .
# RUN: %python %s
"""The HTML report, in a browser. It leaves report.png for a person to look at."""

from pathlib import Path

from browser import Browser
from sweeps import load, measure, probe, run, write

HOSTILE = "</script><img src=x onerror=window.owned=1><!--"
Path("other.ll").write_text(Path("loop.ll").read_text().replace("mul i32 %i, 1", "add i32 %i, 0"))
CHOICES = [
    {"name": "none", "passes": "verify"},
    {"name": "simple", "passes": "instsimplify"},
    {"name": HOSTILE, "passes": "function(sroa),cgscc(inline),function(instcombine)"},
    {"name": "broken", "passes": "verify", "how": "error"},
]
write(
    description=HOSTILE,
    inputs="${file}",
    matrix={"choice": CHOICES, "file": ["loop.ll", "other.ll"]},
    stages=[
        "frontend",
        probe("${choice.how}"),
        {"use": "opt", "with": {"passes": "${choice.passes}"}},
        measure(functions=["sum", "main"]),
        "emit-x86",
        "link",
        measure(repeats=3),
    ],
)
run("sweep.yaml", "-o", "out/", code=1)
rows = load("out/results.json")["rows"]
run("sweep.yaml", "--shard", "2/4", "-o", "shard.html", code=1)
run("sweep.yaml", "--shard", "1/9", "-o", "empty.html")
run(write("lone.yaml", stages=["frontend", "measure"]), "loop.ll", "-o", "lone.html")
many = {"a": list(range(15)), "b": list(range(15))}
run(write("many.yaml", matrix=many, stages=["frontend", "emit-x86"]), "loop.ll", "-o", "many.html")


def table(section):
    return browser.each(f"#{section} tbody tr", "[...node.cells].map(cell => cell.textContent)")


def check_quiet(path):
    """It fetched nothing, and nothing went wrong."""
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert urls == [Path(path).resolve().as_uri()], urls
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded"), path


with Browser(Path("profile").resolve()) as browser:
    browser.open("out/report.html")
    browser.screenshot("report.png")
    assert browser.each("h1") == [HOSTILE] and browser.each("#tally .badge") == ["6 ok", "2 failed"]
    assert [line[0] for line in table("problems")] == ["4", "8"]
    assert table("problems")[0][-1].endswith("this is <b>no</b> good")

    for line, row in zip(table("variants"), rows, strict=True):
        assert line[1:4] == [row["values"]["file"], row["values"]["choice"], row["status"]]
        if row["status"] == "ok":
            size, ratio = row["metrics"]["code_bytes"], row["ratios"]["code_bytes"]
            assert line[4] == f"{size:,}" and abs(float(line[5]) - ratio) < 0.00051, line
    assert [line[1] for line in table("summary")] == ["2 of 2"] * 3 + ["0 of 2"]

    # The points lie in the order of their ratios, and inside the plot.
    good = [row for row in rows if row["status"] == "ok"]
    points = browser.each("#plot circle", "[node.cx.baseVal.value, node.cy.baseVal.value]")
    assert len(points) == len(browser.each("#plot .interval")) == len(good)
    for (x, y), row in zip(points, good, strict=True):
        assert 64 < x < 846 and 10 < y < 352
        for (other_x, other_y), other in zip(points, good, strict=True):
            assert (x - other_x) * (
                row["ratios"]["code_bytes"] - other["ratios"]["code_bytes"]
            ) >= 0
            assert (y - other_y) * (
                row["ratios"]["run_seconds"] - other["ratios"]["run_seconds"]
            ) <= 0
    assert points[2][0] != points[0][0]
    browser.select("#plot-y", "ir_instructions")
    assert "IR instructions, ratio to the control" in browser.each("#plot text")

    # A lane's parts are as long as its steps took.
    widths = browser.each("#timeline .lane", "[...node.children].map(part => part.offsetWidth)")
    times = [[s["seconds"] for s in row["steps"] if not s["observer"]] for row in rows]
    scale = browser.each("#timeline .lane", "node.offsetWidth")[0] / max(map(sum, times))
    for lane, steps in zip(widths, times, strict=True):
        assert all(abs(a - b * scale) < 2 for a, b in zip(lane, steps, strict=True)), (lane, steps)
    assert browser.each("#timeline .cached")

    # The diff.
    browser.click('#variants tr[data-variant="2"] td')
    assert browser.each("#function option") == ["main", "sum (changed)"]
    assert [text.split() for text in browser.each("#diff .removed, #diff .added")] == [
        ["-", "%once", "=", "mul", "i32", "%i,", "1"],
        ["-", "%new", "=", "add", "i32", "%old,", "%once"],
        ["+", "%new", "=", "add", "i32", "%old,", "%i"],
    ]
    browser.select("#function", "main")
    assert browser.each("#diff-verdict") == ["The same as in the control."]
    renumbered = "diffLines(['%1 = a', '%2 = b %1'], ['%1 = new', '%2 = a', '%3 = b %2'])"
    assert browser.evaluate(renumbered + ".map(line => line.kind)") == ["added", "same", "same"]
    swapped = "diffLines(...['%0, %1', '%1, %0'].map(x => ['define @f(%0, %1)', `%3 = sub ${x}`]))"
    assert browser.evaluate(swapped + ".map(line => line.kind)") == ["same", "removed", "added"]
    browser.click('#plot circle[data-variant="7"]')
    assert browser.each("#detail h2")[0].startswith("#7 file=other.ll")
    browser.click('#problems tr[data-variant="8"] td')
    assert "probe: this is <b>no</b> good" in browser.each("#detail pre")[1]

    # Sorting and filtering.
    browser.click("#variants th:nth-child(5) button")
    sizes = [line[4] for line in table("variants")]
    assert sizes[:6] == sorted(sizes[:6]) != sizes[5::-1] and sizes[6:] == ["", ""]
    browser.click("#filter")
    browser.call("Input.insertText", text="other ok")
    assert sorted(line[0] for line in table("variants")) == ["5", "6", "7"]
    assert len(browser.each("#plot circle")) == len(browser.each("#timeline .lane")) == 3
    browser.click("#all-metrics")
    assert "ir_phis" in browser.each("#variants th")
    assert not browser.each("img, b") and not browser.evaluate("window.owned")
    check_quiet("out/report.html")

    browser.open("out/report.html", width=400)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 400

    browser.open("many.html")
    browser.click("#variants .pages button:last-child")
    browser.click("#variants .pages button:last-child")
    assert [int(line[0]) for line in table("variants")] == list(range(201, 226))
    check_quiet("many.html")

    for path, count in {"shard.html": 2, "empty.html": 0, "lone.html": 1}.items():
        browser.open(path)
        assert len(table("variants")) == count
        check_quiet(path)
