# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/loop.ll .
# RUN: %python %s
"""Whatever becomes of a variant's build is a row, and the other variants go on."""

import os
import subprocess
from pathlib import Path

from sweeps import probe, processes_here, sweep, take_lines, write

STAGES = ["frontend", probe(), "emit-llvm"]


def attempt(hows, *words, code):
    write(inputs=["loop.ll"], matrix={"how": hows}, output="${how}.ll", stages=STAGES)
    return sweep("sweep.yaml", *words, code=code)


def expect(row, status, message):
    assert row["status"] == status and message in row["message"], row
    assert not row["metrics"] and not row["ratios"], row


Path("crash.ll").write_text("old")
rows, printed = attempt(["first", "crash", "error", "exit", "killed", "warn", "last"], code=4)
expect(rows["crash"], "crashed", "stage 'probe' crashed (Segmentation fault) in step 'probe'")
expect(rows["error"], "failed", "probe: this is <b>no</b> good")
expect(rows["exit"], "crashed", "exit code 0")
expect(rows["killed"], "out-of-memory", "killed by the system")
assert [rows[how]["status"] for how in ("first", "warn", "last")] == ["ok"] * 3
assert "this is odd" in rows["warn"]["log"] and "log" not in rows["last"]
assert "In the variant how=warn:\nloop.ll: warning: probe: this is odd" in printed, printed
assert "7 variants: 3 ok, 1 failed, 1 out-of-memory, 2 crashed." in printed, printed
assert "to build it alone: mtlc-run sweep.yaml --set how=crash\n" in printed, printed
assert Path("crash.ll").read_text() == "old" and "@sum" in Path("last.ll").read_text()

# No variant sees what another left in a plugin's variables.
assert rows["last"]["metrics"]["calls_in_process"] == 1

# A row's command gives the crash again, with a reproducer.
again = subprocess.run(
    rows["crash"]["command"], capture_output=True, text=True, env=os.environ | {"TMPDIR": "."}
)
assert again.returncode == 4 and "to reproduce it" in again.stderr, again

rows, _ = attempt(["first", "hoard", "last"], "--memory", "600M", code=1)
expect(rows["hoard"], "out-of-memory", "more than the limit of 600 MiB")
assert rows["last"]["status"] == "ok"

# Here even the control fails.
rows, _ = attempt(["hang", "babble", "last"], "--timeout", "6s", "-j", "2", code=1)
expect(rows["hang"], "timeout", "more than the limit of 6 s")
expect(rows["babble"], "timeout", "more than the limit of 6 s")
assert len(rows["babble"]["log"]) < 20000 and "left out" in rows["babble"]["log"]
assert rows["last"]["status"] == "ok" and not rows["last"]["ratios"]

# Work that variants share is tried once, though it never ends.
take_lines("calls.log")
stages = ["frontend", probe("hang"), probe(), "emit-llvm"]
write(inputs=["loop.ll"], matrix={"how": ["a", "b", "c"]}, stages=stages)
rows, _ = sweep("sweep.yaml", "--timeout", "6s", "-j1", code=1)
expect(rows["a"], "timeout", "(--timeout), in step 'probe")
expect(rows["c"], "timeout", "another variant ran out of time")
assert take_lines("calls.log") == ["hang"]

# An error is found among any number of warnings, and a quoted source line is not taken for it.
noise = 'int *NAME = (long *)"x.c: error: out of memory";\n'
lines = [noise.replace("NAME", f"p{i}") for i in range(200)]
Path("noisy.c").write_text("".join([*lines[:100], "int broken = BROKEN;\n", *lines[100:]]))
flags = ["-Wno-error=incompatible-pointer-types", "-DBROKEN=${value}"]
write(inputs=["noisy.c"], matrix={"value": ["1", "x"]}, flags=flags, stages=["frontend"])
rows, _ = sweep("sweep.yaml", code=1)
expect(rows["x"], "failed", "noisy.c:101:14: error: use of undeclared identifier 'x'")
assert "p0 " in rows["x"]["log"] and "p199 " in rows["x"]["log"] and rows["1"]["status"] == "ok"

# A refuted step has its own status and exit code.
Path("wrong.ll").write_text(
    "@knob = constant i32 0\ndefine i32 @f() {\n  %k = load i32, ptr @knob\n  ret i32 %k\n}\n"
)
checked = ["frontend", probe() | {"validate": True}, "emit-llvm"]
rows, _ = sweep(write(inputs=["wrong.ll"], matrix={"how": ["0", "1"]}, stages=checked), code=3)
assert [row["status"] for row in rows.values()] == ["ok", "refuted"], rows
assert not processes_here()
