# REQUIRES: gdb
# UNSUPPORTED: sanitized
# RUN: %with-builder && %python %s
"""With -g, gdb stops at a line of each language, and shows the variables of those that have any."""

import re
import subprocess

from matrix import PIPELINES, build, output_of, prepare

# The line at which `total` is 42, and what else to print there with its value.
FRONTS = {
    "answer.c": ("answer.c:8", {"total": "42"}),
    "answer.cpp": ("answer.cpp:8", {"total": "42"}),
    "x86.bc": ("answer.c:8", {"total": "42"}),
    "answer.cir": ("answer.c:8", {"total": "42", "pair.m1": "21"}),
    "answer.ir": ("answer.ir:7", {"total": "42"}),
    "answer.adb": ("answer.adb:8", {"total": "42"}),
    "answer.mlir": ("answer.mlir:7", {}),
    "builder": ("answer.c:8", {}),
}

prepare()
failures = []
for row, fronts in {"quick": FRONTS, "native": FRONTS, "size": ["answer.cir"]}.items():
    for front in fronts:
        line, values = FRONTS[front]
        done = build(front, PIPELINES[row][0] + " -- -g", "app")
        assert done.returncode == 0, (front, row, done.stderr)
        output_of("llvm-dwarfdump", "--verify", "app")
        commands = [f"break {line}", "run", *(f"print {name}" for name in values)]
        said = subprocess.run(
            ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "app"],
            capture_output=True,
            text=True,
        ).stdout
        shown = re.findall(r"(?m)^\$\d+ = (.*)", said)
        # The optimizer may drop a variable, but may not leave it with a wrong value.
        allowed = [] if row == "quick" else ["<optimized out>"]
        right = len(shown) == len(values) and all(
            value in [wanted, *allowed]
            for value, wanted in zip(shown, values.values(), strict=True)
        )
        if not (right and re.search(rf"Breakpoint 1\S*, .* at .*{line}\n", said)):
            failures.append(f"{front} through {row}:\n{said}")
assert not failures, "\n".join(failures)
