# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 8
"""csmith.py FIRST COUNT: random C programs print the same checksum however they are compiled."""

import subprocess
import sys

from agree import agree

FLAGS = ["-w", "-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
first, count = map(int, sys.argv[1:])
compared = 0
for seed in range(first, first + count):
    options = ["--seed", str(seed), "--max-funcs", "6", "--no-packed-struct", "-o", "random.c"]
    subprocess.run(["csmith", *options], check=True)
    try:
        assert b"checksum = " in agree(["random.c"], FLAGS, timeout=2)
        compared += 1
    except subprocess.TimeoutExpired:
        print(f"program {seed} does not end under gcc either")
assert compared >= count // 2, compared
