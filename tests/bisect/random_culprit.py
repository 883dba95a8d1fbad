# RUN: %fresh && %build-stage %{root}/tests/Inputs/flip.c -o flip.so && %python %s
# UNSUPPORTED: sanitized
"""Wherever the one change that matters lies among files, parts and steps, bisection finds it."""

import os
import random
import subprocess
from pathlib import Path

for seed in range(4):
    rng = random.Random(seed)
    files = [[f"f{i}_{j}" for j in range(rng.randint(1, 14))] for i in range(rng.randint(1, 3))]
    home = rng.randrange(len(files))
    guilty = rng.choice(files[home])
    for number, names in enumerate(files):
        # Every function is changed, and all but one hide that.
        lines = [
            f"{rng.choice(['', 'static'])} __attribute__((noinline)) int {name}(int x) "
            f"{{ return (x + 1000) {'< 0' if name == guilty else '% 5'}; }}"
            for name in names
        ]
        total = " + ".join(f"{name}(x)" for name in names)
        lines.append(f"int sum{number}(int x) {{ return {total}; }}")
        Path(f"{number}.c").write_text("\n".join(lines))
    sums = [f"sum{number}" for number in range(len(files))]
    declarations = "".join(f"int {name}(int);" for name in sums)
    calls = " + ".join(f"{name}(count * 5)" for name in sums)
    Path("main.c").write_text(f"{declarations} int main(int count, char **w) {{ return {calls}; }}")

    steps = ["./flip.so", f"{{use: split, with: {{part_size: {rng.choice([1, 40])}}}}}"]
    steps += [f"{{use: opt, with: {{passes: {name}}}}}" for name in ["sroa", "early-cse"]]
    rng.shuffle(steps)
    Path("p.yaml").write_text(f"stages: [frontend, {', '.join(steps)}, emit-x86, link]")
    sources = ["main.c", *(f"{number}.c" for number in range(len(files)))]
    said = subprocess.check_output(
        ["mtlc-run", "p.yaml", *sources, "--bisect", "--", *rng.choice([[], ["-g"]])],
        env=os.environ | {"MTLC_CRASH_DIR": "."},
        text=True,
    )
    found = {line.split()[0]: line.split()[1] for line in said.splitlines()}
    assert (found["stage:"], found["module:"], found["function:"]) == (
        "flip",
        f"{home}.c",
        guilty,
    ), (seed, said)
