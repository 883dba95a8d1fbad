# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
"""The solver against the interpreter, on random functions of 8 bits, each against LLVM's optimized
form of it and against that with one word changed."""

import random
import re
import subprocess
from collections import Counter

from programs import Program
from verdicts import check

COUNT = 80
SWAPS = {"add": "sub", "or": "xor", "and": "or", "lshr": "ashr", "ult": "slt", "eq": "ne"}
SWAPS |= {"sext": "zext", "mul": "mul nsw", "shl": "shl nuw", "sub": "sub nuw", "1": "2", "0": "1"}

programs = [Program(seed, 8, size=5, defined=False) for seed in range(COUNT)]
targets = "".join(program.text(f"tgt_right{i}") for i, program in enumerate(programs))
passes = "-passes=sroa,instcombine<no-verify-fixpoint>,simplifycfg"
targets = subprocess.check_output(["opt", "-S", passes], input=targets, text=True)
text = targets + "".join(program.text(f"src_right{i}") for i, program in enumerate(programs))
for i, program in enumerate(programs):
    mutant = program.text(f"tgt_mutant{i}")
    places = re.finditer(rf"(?<= )(?<!align )({'|'.join(SWAPS)})(?= +i8 | +i1 |\n)", mutant)
    words = [w for w in places if "extractvalue" not in mutant[: w.end()].rsplit("\n", 1)[1]]
    word = random.Random(i).choice(words) if words else None
    if word:
        text += program.text(f"src_mutant{i}")
        text += mutant[: word.start()] + SWAPS[word[0]] + mutant[word.end() :]

solved = check(text, settings=["tests=0"])
tested = check(text, settings=["tests=300", "budget=0"])
for name, (verdict, details) in solved.items():
    # Anything else would be a world from the solver that the interpreter does not bear out.
    assert verdict in ("proven", "refuted"), (name, verdict, details)
    assert verdict == "proven" or "mutant" in name, (name, details)
    assert verdict == "refuted" or tested[name][0] != "refuted", (name, tested[name])
    assert verdict == "proven" or tested[name][0] != "proven", (name, details)
counts = Counter(verdict for verdict, _ in tested.values())
assert counts["refuted"] > COUNT // 5 and counts["proven"] + counts["tested"] > COUNT // 2, counts
