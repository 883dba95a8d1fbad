# Blocks, edges, reachability and liveness, against a search from each statement.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
import json
import random
import subprocess
from pathlib import Path

import tac_model as model

choose = random.Random(11)
texts = [model.generate(choose) for _ in range(200)] + [model.generate(choose, 150, 140)]
for i, text in enumerate(texts):
    Path(f"{i}.ir").write_text(text)
paths = [f"{i}.ir" for i in range(len(texts))]
subprocess.run(["mtlc-run", "tac-analyze", *paths, "--set=format=json", "-o", "out/"], check=True)


def following(lines, at):
    words = lines[at].split()
    after = [] if words[0] in ("goto", "return") or at + 1 == len(lines) else [at + 1]
    return after + ([lines.index(words[-1] + ":")] if words[0] in ("if", "goto") else [])


def search(lines, starts, stops):
    seen, pending = set(), list(starts)
    while pending:
        at = pending.pop()
        if at not in seen:
            seen.add(at)
            pending += [] if stops(lines[at].split()) else following(lines, at)
    return seen


def live(lines, starts):
    def reads(places):
        return {x for at in places if " " in lines[at] for x in model.operands(lines[at].split())}

    names = {name for name in reads(range(len(lines))) if name[0].isalpha()}
    return {n for n in names if n in reads(search(lines, starts, lambda w, n=n: w[:2] == [n, "="]))}


for i, text in enumerate(texts):
    lines = text.splitlines()
    blocks = json.loads(Path(f"out/{i}.json").read_text())["blocks"]
    assert [line for block in blocks for line in block["statements"]] == lines
    starts = [block["line"] - 1 for block in blocks]
    ends_block = [line.split()[0] in ("if", "goto", "return") for line in lines]
    assert starts == [n for n, s in enumerate(lines) if not n or ":" in s or ends_block[n - 1]]
    reached = search(lines, [0], lambda words: False)
    for block, start in list(zip(blocks, starts, strict=True))[:12]:
        exits = following(lines, start + len(block["statements"]) - 1)
        assert block["successors"] == sorted({starts.index(at) for at in exits})
        assert block["predecessors"] == [b["id"] for b in blocks if block["id"] in b["successors"]]
        assert block["reachable"] == (start in reached)
        assert sorted(block["live_in"]) == sorted(live(lines, [start])), (text, block)
        assert sorted(block["live_out"]) == sorted(live(lines, exits)), (text, block)
