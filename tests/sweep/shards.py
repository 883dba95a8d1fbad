# RUN: %fresh && cp %S/Inputs/loop.ll . && %python %s
"""Shards part the variants, and merged they give what one sweep does."""

import json
import random
from pathlib import Path

from sweeps import load, run, write

PASSES = ["verify", "sroa", "instcombine", "gvn", "inline", "simplifycfg"]
STAGES = ["frontend", {"use": "opt", "with": {"passes": "${passes}"}}, "emit-x86", "measure"]
FILES = ["loop.ll", "b.ll", "c.ll"]
for name, factor in zip(FILES[1:], ("7", "%n"), strict=True):
    Path(name).write_text(
        Path("loop.ll").read_text().replace("mul i32 %i, 1", f"mul i32 %i, {factor}")
    )


def essence(results):
    """All but the times."""
    return [
        [item.get(key) for key in ("variant", "values", "status", "digest", "same_as_control")]
        + [item.get(kind, {}).get("code_bytes") for kind in ("metrics", "ratios")]
        for item in results["rows"] + results["summary"]
    ]


def shard(number, count, *words):
    run("sweep.yaml", "--shard", f"{number}/{count}", "--results", f"{number}.json", *words)
    return f"{number}.json"


chance = random.Random(8)
for programs, configs, count in [(1, 2, 3), (3, 1, 2), (2, 5, 1), (3, 4, 5)]:
    passes = chance.sample(PASSES, configs)
    write(
        inputs="${file}",
        matrix={"passes": passes, "file": FILES[:programs]},
        sweep={"control": {"passes": chance.choice(passes)}},
        stages=STAGES,
    )
    run("sweep.yaml", "-o", "whole.json")
    parts = [shard(number + 1, count) for number in range(count)]
    numbers = [[row["variant"] for row in load(part)["rows"]] for part in parts]
    assert sum(numbers, []) == list(range(1, programs * configs + 1))
    assert max(map(len, numbers)) - min(map(len, numbers)) <= 1
    run("--merge", *chance.sample(parts, count), "-o", "merged.json")
    assert essence(load("merged.json")) == essence(load("whole.json"))
    assert "shard" not in load("merged.json") and load("1.json")["shard"] == f"1/{count}"

# A shard writes only its own outputs, though it builds the control too.
run("sweep.yaml", "--shard", "12/12", "-o", "objects/${file}-${passes}.o")
assert [path.name for path in Path("objects").iterdir()] == [f"c.ll-{passes[-1]}.o"]

# What is missing is said, and can be added later.
printed = run("--merge", *parts[1:], "-o", "most.json", code=1)
assert "12 variants: 10 ok, 2 missing." in printed, printed
run("--merge", "most.json", parts[0], "-o", "merged.json", "--results", "merged.html")
assert essence(load("merged.json")) == essence(load("whole.json"))

# Another tool may have saved the file.
resaved = json.dumps(dict(reversed(load("1.json").items())), indent=2).replace("\n", "\r\n")
Path("resaved.json").write_bytes(b"\xef\xbb\xbf" + resaved.encode())
run("--merge", "resaved.json", *parts[1:], "-o", "merged.json")
assert essence(load("merged.json")) == essence(load("whole.json"))


def refused(message, *files):
    printed = run("--merge", *files, "-o", "merged.json", code=2)
    assert message in printed, printed
    assert essence(load("merged.json")) == essence(load("whole.json"))


def changed(**keys):
    Path("bad.json").write_text(json.dumps(load("1.json") | keys))
    return "bad.json"


refused("needs the shards' JSON results")
refused("is a shard named twice", "1.json", "2.json", "1.json")
refused("cannot read it", "lost.json")
refused("loop.ll:1:1: error: not the JSON results", "loop.ll")
refused("not the JSON results", "sweep.yaml")
refused("have version 2", changed(version=2))
refused("'axes' are damaged", changed(axes=[{"values": []}]))
refused("no valid 'variant'", changed(rows=[{"variant": 13, "status": "ok"}]))
refused("differ in 'command'", "1.json", shard(2, 5, "--verify-each"))
refused("differ in 'axes'", "1.json", shard(2, 5, "--set", "file=b.ll"))
Path("loop.ll").write_text(Path("b.ll").read_text())
refused("built with another 'loop.ll'", "1.json", shard(2, 5))

# Damage is refused or merged, and never crashes.
text = Path("1.json").read_text()
for _ in range(15):
    Path("bad.json").write_text(text[: chance.randrange(len(text) - 3)])
    refused("bad.json", "bad.json")
for _ in range(15):
    row = load("1.json")["rows"][0]
    for key in chance.sample(sorted(set(row) - {"variant", "status"}), 4):
        row[key] = chance.choice([None, -1, "text", [], [[1]], {"code_bytes": "many"}, [{}]])
    run("--merge", changed(rows=[row]), "-o", "all/", code=1)

# Results that the pipeline file names get the shard's number.
write(inputs="loop.ll", matrix={"passes": PASSES[:2]}, output="out.json", stages=STAGES)
for number in (1, 2):
    run("sweep.yaml", "--shard", f"{number}/2")
assert "2 variants: 2 ok" in run("--merge", "out-1-of-2.json", "out-2-of-2.json")
