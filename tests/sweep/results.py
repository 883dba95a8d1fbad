# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/loop.ll .
# RUN: %python %s
"""CSV and JSON agree, the user's text stays text, and a row can be built again."""

import csv
import math
import statistics
from pathlib import Path

from sweeps import load, measure, probe, run, write

Path("other.ll").write_text(Path("loop.ll").read_text().replace("mul i32 %i, 1", "udiv i32 %i, %n"))
TEXTS = ["plain", '=cmd|"x",y', "-O2", "naïve; 'ß'", "error"]
write(
    description="An experiment",
    inputs="${file}",
    matrix={"how": TEXTS, "passes": ["verify", "sroa"], "file": ["loop.ll", "other.ll"]},
    stages=[
        "frontend",
        probe(),
        {"use": "opt", "with": {"passes": "${passes}"}},
        "measure",
        "emit-x86",
        measure(),
    ],
)
printed = run("sweep.yaml", "-o", "out/", "--results", "table.txt", "--", "-fPIC", code=1)
assert sorted(path.name for path in Path("out").iterdir()) == [
    "report.html",
    "results.csv",
    "results.json",
]
assert printed.endswith(Path("table.txt").read_text())

# Columns line up, whatever is in them.
lines = Path("table.txt").read_text().splitlines()
column = lines[0].index("status")
assert all(line[column:].startswith(("ok", "failed")) for line in lines[1:21]), lines

results = load("out/results.json")
rows = results["rows"]
assert (results["format"], results["version"]) == ("mtlc-results", 1)
assert results["command"] == ["mtlc-run", "sweep.yaml", "--", "-fPIC"]
assert [axis["program"] for axis in results["axes"]] == [False, False, True]
assert [row["variant"] for row in rows] == list(range(1, 21))
assert rows[0]["machine"] in results["machines"]
for row in rows:
    control = rows[row["control"] - 1]
    assert control["values"] == {"how": "plain", "passes": "verify", "file": row["values"]["file"]}
    for name, ratio in row["ratios"].items():
        assert math.isclose(ratio, row["metrics"][name] / control["metrics"][name], rel_tol=1e-6)
assert rows[1]["ratios"]["ir_allocas"] == 0 and "ir_vectors" not in rows[1]["ratios"]

summary = results["summary"][1]
assert summary["values"] == {"how": "plain", "passes": "sroa"} and summary["ok"] == 2
mean = statistics.geometric_mean(rows[i]["ratios"]["ir_instructions"] for i in (1, 11))
assert math.isclose(summary["ratios"]["ir_instructions"], mean, rel_tol=1e-6) and mean < 1
assert results["summary"][-1]["ok"] == 0 and not results["summary"][-1]["ratios"]

with open("out/results.csv", newline="", encoding="utf-8") as file:
    records = list(csv.DictReader(file, strict=True))
for record, row in zip(records, rows, strict=True):
    how = row["values"]["how"]
    assert record["how"] == ("'" + how if how[0] in "=-" else how)
    assert (record["status"], record["message"]) == (row["status"], row["message"])
    assert None not in record and None not in record.values()
    for name, value in row["metrics"].items():
        assert float(record[name]) == value
    for name, value in row["ratios"].items():
        assert float(record[name + "_ratio"]) == value
    for step in row["steps"]:
        assert float(record[step["id"] + ".seconds"]) == step["seconds"]
assert records[8]["code_bytes"] == ""

# The row's command, or its pipeline from anywhere, gives the same bytes and the same files.
Path("elsewhere").mkdir()
for row in (rows[3], rows[16]):
    run(*row["command"][1:3], *row["command"][3:-2], "--results", "again.json", "--", "-fPIC")
    again = load("again.json")["rows"][0]
    assert (again["digest"], again["files"]) == (row["digest"], row["files"])
    Path("elsewhere/row.yaml").write_text(row["pipeline"])
    run("row.yaml", "--no-cache", "--results", "again.json", cwd="elsewhere")
    assert load("elsewhere/again.json")["rows"][0]["digest"] == row["digest"]
assert {"sweep.yaml", "loop.ll", str(Path("probe.so").resolve())} <= set(rows[3]["files"])
assert rows[3]["digest"] != rows[16]["digest"]

# A destination that fails does not cost the others.
Path("full.csv").symlink_to("/dev/full")
words = ["--set", "how=plain", "--results", "full.csv", "--results", "kept.json"]
assert "cannot write 'full.csv'" in run("sweep.yaml", *words, code=1)
assert len(load("kept.json")["rows"]) == 4
