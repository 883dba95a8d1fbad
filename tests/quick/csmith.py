# REQUIRES: csmith
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 25
"""csmith.py FIRST COUNT: random C programs print gcc's checksum on the quick back end.

Programs are linked in batches, since linking costs as much as compiling one.
"""

import subprocess
import sys
from pathlib import Path

BATCH = 50
FLAGS = ["-w", "-I/usr/include/csmith", "-Wno-incompatible-pointer-types"]
VECTORIZED = Path(__file__).with_name("Inputs") / "vectorized.yaml"
LEVELS = [["quick"], ["quick", "--set", "level=1"]]
DRIVER = """#include <stdlib.h>
#include <sys/time.h>
int main(int argc, char **argv) {{
    int {declared};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{.it_value = {{atoi(argv[2]), 100000}}}}, 0);
    return (int (*[])(void)){{{listed}}}[atoi(argv[1])]();
}}
"""


def checksum(index, seconds):
    result = subprocess.run(["./batch", str(index), str(seconds)], capture_output=True)
    return result.stdout if result.returncode == 0 else None


def compare(seeds, pipelines):
    """Gives how many of the programs end soon under gcc, and so were compared."""
    options = ["--max-funcs", "3", "--max-block-depth", "3", "--no-argc"]
    options += ["--max-array-dim", "2", "--max-array-len-per-dim", "4"]
    for seed in seeds:
        text = subprocess.check_output(["csmith", "--seed", str(seed), *options], text=True)
        Path(f"p{seed}.c").write_text(f"#define main main{seed}\n{text}")
    declared = ", ".join(f"main{seed}(void)" for seed in seeds)
    listed = ", ".join(f"main{seed}" for seed in seeds)
    Path("driver.c").write_text(DRIVER.format(declared=declared, listed=listed))
    files = [*(f"p{seed}.c" for seed in seeds), "driver.c"]
    subprocess.run(["gcc", "-O1", *files, *FLAGS, "-o", "batch"], check=True)
    expected = {i: found for i in range(len(seeds)) if (found := checksum(i, 0))}
    for pipeline in pipelines:
        subprocess.run(["mtlc-run", *pipeline, *files, "-o", "batch", "--", *FLAGS], check=True)
        wrong = [seeds[i] for i in expected if checksum(i, 5) != expected[i]]
        assert not wrong, (pipeline, wrong)
    return len(expected)


first, count = map(int, sys.argv[1:])
seeds = range(first, first + count)
compared = 0
for number, start in enumerate(range(0, count, BATCH)):
    # LLVM's optimizer takes longer than all the rest, so only some batches get it.
    compared += compare(seeds[start : start + BATCH], LEVELS + [[VECTORIZED]] * (number % 4 == 0))
print(f"{compared} of {count} programs compared")
assert compared >= count // 2
