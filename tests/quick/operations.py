# RUN: %fresh && %python %s 1 100
"""operations.py FIRST COUNT: random IR computes the same on the quick back end as on LLVM's."""

import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).with_name("Inputs")
sys.path.insert(0, str(INPUTS))
import random_ir  # noqa: E402

first, count = map(int, sys.argv[1:])
seeds = range(first, first + count)
Path("random.ll").write_text(random_ir.module(seeds))
commands = [
    ["gcc", "-O1", "-c", INPUTS / "run_functions.c", "-o", "main.o"],
    ["llc", "-O0", "-filetype=obj", "-relocation-model=pic", "random.ll", "-o", "llvm.o"],
    ["gcc", "main.o", "llvm.o", "-o", "llvm", "-lm"],
    ["mtlc-run", INPUTS / "backend.yaml", "random.ll", "main.o", "-o", "quick", "--", "-lm"],
]
for command in commands:
    subprocess.run(command, check=True)
expected, got = (subprocess.check_output([name]).split() for name in ["./llvm", "./quick"])
wrong = [seed for seed, one, other in zip(seeds, expected, got, strict=True) if one != other]
assert not wrong, wrong
assert len(set(expected)) == count
