# UNSUPPORTED: sanitized
# REQUIRES: perf-events
# RUN: %fresh && clang -D_GNU_SOURCE -shared -fPIC %S/Inputs/counter.c -o counter.so
# RUN: %python %s
"""The counter covers the program, its children, and nothing of mtlc's. Inputs/counter.c makes it
count page faults."""

import os
from pathlib import Path

from sweeps import measure, sweep, write

Path("touch.c").write_text("""
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    int in_child = fork() == 0;
    for (int i = 0; i < PAGES; i++)
        *(volatile char *)mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    return !in_child && wait(0) < 0;
}
""")
write(
    inputs=["touch.c"],
    matrix={"pages": [0, 1000]},
    flags=["-DPAGES=${pages}"],
    stages=["frontend", "emit-x86", "link", measure(repeats=3)],
)
environment = os.environ | {"LD_PRELOAD": str(Path("counter.so").resolve())}
rows, printed = sweep("sweep.yaml", env=environment)
few, many = (rows[pages]["metrics"]["run_instructions"] for pages in ("0", "1000"))
assert few < 500 and abs(many - few - 2000) < 100, (few, many)
assert len(rows["0"]["run"]["instructions"]) == 3 and " instructions " in printed
assert abs(rows["1000"]["ratios"]["run_instructions"] - many / few) < 1e-6

rows, printed = sweep("sweep.yaml", env=environment | {"NO_COUNTER": "1"})
assert "run_instructions" not in rows["0"]["metrics"] and rows["0"]["metrics"]["run_seconds"] > 0
