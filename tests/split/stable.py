# RUN: %fresh && %python %s
"""Editing one function leaves nearly all of native's parts byte for byte as they were."""

import random
import shutil
import subprocess
from pathlib import Path

FUNCTIONS = 400
Path("parts.yaml").write_text(
    "stages: [frontend, {use: split, with: {part_size: 1000, inline_size: 0}}]"
)


def parts(edited=None):
    generator = random.Random(2)
    lines = ["int log_it(const char *, int);", "static int state;"]
    for i in range(FUNCTIONS):
        body = [f'x = log_it("text {generator.randrange(900)}", x + state++);' for _ in range(4)]
        body += [f"x += f{generator.randrange(i)}(x);" for _ in range(2) if i]
        body += ['x ^= log_it("a new string", x);'] * (i == edited)
        kind = "static " if i % 3 == 1 else ""
        lines.append(f"{kind}int f{i}(int x) {{ {' '.join(body)} return x; }}")
    Path("unit.c").write_text("\n".join(lines))
    shutil.rmtree("out", ignore_errors=True)
    subprocess.run(["mtlc-run", "parts.yaml", "unit.c", "-o", "out/", "--", "-w"], check=True)
    return {path.read_bytes() for path in Path("out").iterdir()}


before = parts()
assert len(before) >= 16, len(before)
changed = [len(parts(edited) - before) for edited in range(0, FUNCTIONS, 57)]
assert min(changed) >= 1 and sum(changed) <= 2 * len(changed), changed
