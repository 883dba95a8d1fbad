# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 5
"""programs.py FIRST COUNT: random C programs print what clang's print, with every move tried."""

import subprocess
import sys

from rewriting import counts, mtlc, write_eager_model

FLAGS = ["-w", "-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
first, count = map(int, sys.argv[1:])
write_eager_model("eager.safetensors")
applied = 0
for seed in range(first, first + count):
    options = ["--seed", str(seed), "--max-funcs", "4", "--no-packed-struct", "-o", "random.c"]
    subprocess.run(["csmith", *options], check=True)
    subprocess.run(["clang", "-Oz", *FLAGS, "random.c", "-o", "plain"], check=True)
    plain = subprocess.run(["prlimit", "--cpu=1", "--core=0", "./plain"], capture_output=True)
    if plain.returncode:
        print(f"program {seed} does not end under clang either")
        continue
    options = ["--set", "model=eager.safetensors", "--set", "budget=150", "--verify-each"]
    applied += counts(mtlc("ml", "random.c", "-o", "small", *options, "--", *FLAGS))["applied"]
    assert subprocess.check_output("./small") == plain.stdout, seed
assert applied
