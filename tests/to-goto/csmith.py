# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 3
"""csmith.py FIRST LAST

A random program has one run, so CBMC must prove that its checksum is the one that gcc's build
prints, raise no other alarm, and refute any other checksum. This holds before and after opt.
"""

import re
import subprocess
import sys
from pathlib import Path

import verdicts

SMALL = ["--no-argc", "--max-funcs", "3", "--max-block-depth", "3", "--max-array-len-per-dim", "3"]
FLAGS = ["-w", "-I/usr/include/csmith"]
END = re.compile(r"platform_main_end\(.*\);")
# The run time's own checksum has a table, which takes CBMC longer than the program does.
PRELUDE = """#include <assert.h>
#include "csmith.h"
#define crc32_gentab()
#define transparent_crc(value, name, flag) (sum = sum * 1000003 + (unsigned long)(value))
static unsigned long sum;
"""

Path("optimized.yaml").write_text("stages: [frontend, {use: opt, with: {level: O2}}, emit-goto]\n")
tried = wrong = 0
for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
    source = subprocess.check_output(["csmith", "--seed", str(seed), *SMALL], text=True)
    Path("native.c").write_text(PRELUDE + END.sub('printf("%lu", sum);', source))
    subprocess.run(["gcc", *FLAGS, "native.c", "-o", "native"], check=True)
    run = subprocess.run(["sh", "-c", "ulimit -t 1; exec ./native"], capture_output=True, text=True)
    if run.returncode:
        continue
    check = f"assert(sum `== ~ !=` {run.stdout}UL); // FAILS: assertion"
    program = Path(f"seed{seed}.c")
    program.write_text(PRELUDE + END.sub(check, source))
    for pipeline in ["to-goto", "optimized.yaml"]:
        options = ["--pipeline", pipeline, "--cbmc=--object-bits", "--cbmc=12"]
        wrong += verdicts.main([*options, str(program), "--", *FLAGS])
    tried += 1
assert tried and not wrong
