# UNSUPPORTED: sanitized
# RUN: %fresh && cp %S/Inputs/loop.ll . && %build-stage %S/Inputs/probe.c -o probe.so
# RUN: %build-stage -DPURE=true %S/Inputs/probe.c -o pure.so
# RUN: %python %s
"""Variants share each common prefix, and equal modules share what follows, without changing any
result."""

import random
from collections import Counter
from pathlib import Path

from sweeps import probe, run, sweep, take_lines, write

# "0" and "idle" both leave the module as it was.
for plugin in ("./probe.so", "./pure.so"):
    stages = [probe(how, plugin) for how in ("prefix", "${first}", "${second}")]
    write(
        inputs=["loop.ll"],
        matrix={"first": ["0", "idle", "1"], "second": ["a", "b"]},
        output="${first}-${second}.ll",
        stages=["frontend", *stages, "emit-llvm"],
    )
    once = {"prefix": 1, "0": 1, "idle": 1, "1": 1, "a": 2, "b": 2}
    for words in (["-j1", "--no-cache"], ["-j4", "--no-cache"], ["-j4"]):
        sweep("sweep.yaml", *words)
        assert Counter(take_lines("calls.log")) == once, (plugin, words)
        assert "@knob = global i32 1" in Path("1-b.ll").read_text()
        assert "@knob = global i32 0" in Path("idle-b.ll").read_text()

    # The next sweep trusts only what is pure. A step that is shared keeps the time that it took.
    rows, _ = sweep("sweep.yaml")
    assert Counter(take_lines("calls.log")) == ({} if "pure" in plugin else once)
    assert all(step["seconds"] > 0 for row in rows.values() for step in row["steps"])

# All variants see one __TIME__, which a program may print.
Path("now.c").write_text('const char now[] = __TIME__;\n#warning "noticed"\n')
stages = ["frontend", probe(), "emit-llvm"]
rows, printed = sweep(write(inputs=["now.c"], matrix={"how": list("abc")}, stages=stages))
assert sum(row["steps"][0]["cached"] for row in rows.values()) == 2
assert all("noticed" in row["log"] for row in rows.values())
assert printed.count("In the variant") == 1, printed

# Whatever was shared, each output is what a run by itself gives.
chance = random.Random(8)
PASSES = ["sroa", "instcombine", "gvn", "simplifycfg", "inline", "loop-rotate", "indvars", "adce"]
matrix = {name: chance.sample(PASSES, 2) for name in "abc"}
stages = [{"use": "opt", "with": {"passes": f"${{{name}}}"}} for name in "abc"]
write(
    inputs=["loop.ll"],
    matrix=matrix,
    output="${a}-${b}-${c}.o",
    stages=["frontend", *stages, "emit-x86"],
)
rows, _ = sweep("sweep.yaml", "-j3")
for name, row in rows.items():
    run(*row["command"][1:], "-o", "alone.o", "--no-cache")
    assert Path("alone.o").read_bytes() == Path(name.replace(" ", "-") + ".o").read_bytes(), name
