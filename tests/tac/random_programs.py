# The model, the interpreter, the optimized program and native code must all agree.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s %if sanitized %{ 1000 %} %else %{ 3000 %}
import collections
import json
import random
import subprocess
import sys
from pathlib import Path

import tac_model as model

COUNT, BATCH, LIMIT = int(sys.argv[1]), 500, 2000
PASSES = ["constants", "branches", "unreachable", "subexpressions", "copies", "dead-assignments"]
choose = random.Random(10)
Path("optimize.yaml").write_text(
    """params: {passes: }
stages:
  - frontend-tac
  - {use: tac-opt, with: {passes: "${passes}"}}
  - {use: emit-tac, with: {lines: true}}
"""
)


def through(pipeline, texts, ending, *words):
    paths = [Path(f"p{i}.ir") for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    subprocess.run(
        ["mtlc-run", pipeline, *paths, "-o", "out/", "--verify-each", *words], check=True
    )
    return [(Path("out") / path.with_suffix(ending)).read_text() for path in paths]


def check(texts, passes, limit=LIMIT):
    expected = [model.run(text, limit) for text in texts]
    results = through("tac-run", texts, ".json", f"--set=limit={limit}")
    optimized = through("optimize.yaml", texts, ".ir", f"--set=passes={','.join(passes)}")
    for text, want, got, better in zip(texts, expected, results, optimized, strict=True):
        assert json.loads(got) == want, (text, want, got)
        after = model.run(better, limit)
        # With fewer steps to take, it may finish where the original was stopped.
        want = (
            model.run(text, 100 * limit) if want["status"] == "limit" != after["status"] else want
        )
        assert model.outcome(after) == model.outcome(want), (passes, text, better, want, after)
        assert after["steps"] <= want["steps"]
        statuses[want.get("reason", want["status"])] += 1
    return optimized


statuses = collections.Counter()
for batch in range(COUNT // BATCH):
    texts = [model.generate(choose) for _ in range(BATCH)]
    passes = choose.sample(PASSES, choose.randint(1, 6)) if batch % 2 else PASSES
    optimized = check(texts, passes)
    if passes is PASSES:
        assert sum(t.count("\n") for t in optimized) < 0.7 * sum(t.count("\n") for t in texts)
assert len(statuses) == 5 and min(statuses.values()) > COUNT / 200, statuses

# So tangled that most variables go untracked.
check([model.generate(choose, 12000, 300, tame=True) for _ in range(COUNT // 1000)], PASSES, 10**6)

samples = {}
for text in texts:
    result = model.run(text, LIMIT)
    samples.setdefault(result.get("reason", result["status"]), []).append(text)
del samples["limit"]
for i, text in enumerate(t for kind in samples.values() for t in kind[: COUNT // 1000]):
    Path("native.ir").write_text(text)
    subprocess.run(
        ["mtlc-run", ["native", "quick"][i % 2], "native.ir", "-o", "native"], check=True
    )
    got = json.loads(subprocess.check_output("./native"))
    assert got == model.outcome(model.run(text, LIMIT)), (text, got)
