# RUN: %fresh && cp %S/Inputs/loop.ll . && %python %s
"""What `measure` counts, against other tools, and how a run with no matrix shows it."""

import subprocess
from pathlib import Path

from sweeps import load, measure, run, sweep, write


def section_sizes(path):
    listing = subprocess.check_output(["llvm-size", "-A", path], text=True).splitlines()
    return {words[0]: int(words[1]) for words in map(str.split, listing[2:]) if len(words) == 3}


def metrics(*words):
    return sweep(*words)[0][""]["metrics"]


# At the end of a pipeline it is a report, and with no emitter it generates code for itself.
Path("lib.c").write_text("int table[100] = {1}, zeros[50];\nint get(int i) { return table[i]; }\n")
subprocess.run(["clang", "-O2", "-c", "lib.c"], check=True)
printed = run(write(stages=["frontend", "opt", "measure"]), "lib.c")
lines = dict(line.split(None, 1) for line in printed.splitlines())
assert int(lines["code_bytes"]) == section_sizes("lib.o")[".text"], printed
assert (lines["data_bytes"], lines["bss_bytes"], lines["ir_functions"]) == ("400", "200", "1")
assert "opt" in lines and "define" not in printed

counted = metrics(write(stages=["frontend", "measure"]), "loop.ll")
expected = {"functions": 2, "blocks": 4, "instructions": 16, "calls": 1, "branches": 2}
expected |= {"loads": 2, "stores": 2, "allocas": 1, "phis": 1, "vectors": 0}
assert {name: counted[f"ir_{name}"] for name in expected} == expected, counted
assert metrics("sweep.yaml", "loop.ll", "lib.c")["ir_functions"] == 3
run("sweep.yaml", "loop.ll", "-o", "lone.json")
assert load("lone.json")["rows"][0]["metrics"]["ir_instructions"] == 16

# In the middle it changes nothing. The last step to count a metric has its plain name.
first = {"use": "measure", "id": "before"}
write(stages=["frontend", first, "opt", "measure", "emit-x86", "measure"])
counted = metrics("sweep.yaml", "loop.ll", "-o", "measured.o")
run(write("plain.yaml", stages=["frontend", "opt", "emit-x86"]), "loop.ll", "-o", "plain.o")
assert Path("measured.o").read_bytes() == Path("plain.o").read_bytes()
assert counted["before.ir_allocas"] == 1 and counted["ir_allocas"] == 0
assert counted["code_bytes"] == section_sizes("plain.o")[".text"]
assert counted["output_bytes"] == Path("plain.o").stat().st_size

# The cache does not stand in for the table.
for _ in range(2):
    assert "code_bytes" in run("sweep.yaml", "loop.ll", "-o", "measured.o")
    run("sweep.yaml", "loop.ll", "-o", "lone.json")
    assert load("lone.json")["rows"][0]["metrics"]["code_bytes"] == counted["code_bytes"]
    run(write("one.yaml", matrix={"a": [1]}, stages=["plain.yaml"]), "loop.ll", "-o", "one.json")
    assert load("one.json")["rows"][0]["status"] == "ok"
    Path("one.json").unlink()

# A result on standard output is kept clean.
write(stages=["frontend", "measure", "emit-llvm"])
done = subprocess.run(["mtlc-run", "sweep.yaml", "loop.ll"], capture_output=True, text=True)
assert "@sum" in done.stdout and "ir_blocks" in done.stderr and "ir_blocks" not in done.stdout

# Functions are chosen by name or by prefix, and private ones are told apart by their files.
for name in "ab":
    Path(f"{name}.c").write_text(
        f"static int step(void) {{ return '{name}'; }}\nint use_{name}(void) {{ return step(); }}\n"
    )
rows, _ = sweep(write(stages=["frontend", measure(functions=["step", "use_*"])]), "a.c", "b.c")
functions = rows[""]["functions"]
assert sorted(functions) == ["step in a.c", "step in b.c", "use_a", "use_b"]
assert "ret i32 98" in functions["step in b.c"]

# A program is written and run. A library is not run.
write(stages=["frontend", "emit-x86", "link", measure(repeats=2)])
assert metrics("sweep.yaml", "loop.ll", "-o", "app")["run_seconds"] > 0
subprocess.run(["./app"], check=True)
assert "run_seconds" not in metrics("sweep.yaml", "lib.c", "-o", "lib.so")
