# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s 1 8
"""csmith.py FIRST COUNT: random C programs print the same checksum as under clang -Oz.

Every other one is tuned at random, which tries recipes that the model would not."""

import subprocess
import sys

from same import same

FLAGS = ["-w", "-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
first, count = map(int, sys.argv[1:])
compared = 0
for seed in range(first, first + count):
    shape = ["--max-funcs", "4", "--no-packed-struct"]
    subprocess.run(["csmith", "--seed", str(seed), *shape, "-o", "random.c"], check=True)
    printed = same(["random.c"], FLAGS, ["--set=model=none"] if seed % 2 else [])
    assert printed is None or b"checksum = " in printed, seed
    compared += printed is not None
assert compared >= count // 2, compared
