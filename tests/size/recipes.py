# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s %S/Inputs/work.c
"""Any choices give a right program, not only those that a search would keep."""

import json
import random
import subprocess
import sys
from pathlib import Path

FUNCTIONS = ["note", "pop", "push", "add", "subtract", "multiply", "divide", "least"]
FUNCTIONS += ["mix", "compare", "spread", "work", "main"]
source = sys.argv[1]


def build(stage, options):
    stages = ["frontend", {"use": stage, "with": options}, "emit-small", "link"]
    Path("p.yaml").write_text(json.dumps({"flags": ["-Oz"], "stages": stages}))
    subprocess.run(["mtlc-run", "p.yaml", source, "--verify-each", "-o", "ours"], check=True)
    return subprocess.check_output(["./ours"])


subprocess.run(["gcc", "-O1", source, "-o", "theirs"], check=True)
expected = subprocess.check_output(["./theirs"])
assert build("tune", {"model": "none", "budget": 2, "samples": "samples.txt"}) == expected
heading, *samples = Path("samples.txt").read_text().splitlines()
assert {line.split()[0] for line in samples} == {"inline", "switch"}
switches = heading.split()[2:]

random.seed(1)
programs = set()
for _ in range(6):
    recipes = [" ".join([f, *(random.choice("+-") + s for s in switches)]) for f in FUNCTIONS]
    inline = [f"{wave} {' '.join(random.sample(FUNCTIONS, 2))}" for wave in (1, 1, 2, 2, 3)]
    inline += [f"4 {random.choice(['pop', 'push'])}"]
    assert build("apply-tuning", {"inline": inline, "recipes": recipes}) == expected, recipes
    programs.add(Path("ours").read_bytes())
assert len(programs) == 6
