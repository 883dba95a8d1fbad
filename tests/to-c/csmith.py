# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 4
"""csmith.py FIRST COUNT: random C programs keep their checksums, before and after the optimizer."""

import subprocess
import sys
from pathlib import Path

from same import compare

FLAGS = ["-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
OPTIMIZED = str(Path(__file__).with_name("Inputs") / "optimized.yaml")

first, count = map(int, sys.argv[1:])
compared = 0
for seed in range(first, first + count):
    options = ["--max-funcs", "3", "--max-block-depth", "3", "--max-array-dim", "2"]
    subprocess.run(["csmith", "--seed", str(seed), *options, "-o", "random.c"], check=True)
    subprocess.run(["gcc", "-w", "random.c", *FLAGS, "-o", "program"], check=True)
    if subprocess.run(["prlimit", "--cpu=1", "./program"]).returncode == 0:
        compare(["random.c"], FLAGS, OPTIMIZED if seed % 2 else "to-c", quick=True)
        compared += 1
assert compared >= count // 2
