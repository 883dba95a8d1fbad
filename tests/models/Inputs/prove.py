"""Runs Eva on the safe and the unsafe form of each program."""

import subprocess
import sys

EVA = ["frama-c", "-machdep", "gcc_x86_64", "-eva", "-eva-slevel", "100", "-eva-verbose", "0"]
EVA += ["-eva-split-return", "full", "-eva-warn-key", "alarm=error"]


def analyze(source, choice):
    flags = ["-w", "-include", "prelude.h", f"-DEITHER(safe,unsafe)={choice}"]
    output = f"{source}.{choice}.c"
    subprocess.run(["mtlc-run", "to-c", source, "-o", output, "--", *flags], check=True)
    return subprocess.run([*EVA, output], stdout=subprocess.PIPE, text=True)


proved = flagged = 0
for source in sys.argv[1:]:
    safe, unsafe = analyze(source, "safe"), analyze(source, "unsafe")
    if safe.returncode == 0:
        proved += 1
    else:
        print(f"{source} is not proved:\n{safe.stdout}", file=sys.stderr)
    if unsafe.returncode != 0 and "[eva:alarm]" in unsafe.stdout:
        flagged += 1
    else:
        print(f"{source} is not flagged:\n{unsafe.stdout}", file=sys.stderr)
print(f"{proved} proved, {flagged} flagged")
