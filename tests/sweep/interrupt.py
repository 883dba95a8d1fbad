# RUN: %fresh && %build-stage -DPURE=true %S/Inputs/probe.c -o probe.so
# RUN: cp %S/Inputs/subject.c %S/Inputs/loop.ll . && %python %s
"""A sweep that is stopped leaves nothing behind and resumes. It shows its progress, and its timed
runs wait for another sweep's builds."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

from sweeps import (
    TEMPORARY,
    load,
    measure,
    probe,
    processes_here,
    run,
    sweep,
    take_lines,
    wait_for,
    write,
)


def start(*words, **options):
    return subprocess.Popen(
        ["mtlc-run", *words, "--results", "results.json"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options,
    )


def start_to_gate(hows, **options):
    stages = ["frontend", probe(), "emit-llvm"]
    write("build.yaml", inputs=["loop.ll"], matrix={"how": hows}, stages=stages)
    Path("gate").touch()
    take_lines("waiting")
    process = start("build.yaml", "-j1", **options)
    wait_for(Path("waiting").exists, process)
    return process


def change_module(number):
    Path("loop.ll").write_text(Path("loop.ll").read_text() + f"@extra{number} = global i8 0\n")


# While building. Even after SIGKILL the workers end, and the next sweep clears up.
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
    change_module(number)
    Path("results.json").write_text("old")
    process = start_to_gate(["1", "2", "gate", "3"])
    process.send_signal(number)
    assert process.wait() == -number and Path("results.json").read_text() == "old"
    if number != signal.SIGKILL:
        assert b"run the same command again" in process.stderr.read()
        assert not list(TEMPORARY.iterdir()) and not processes_here()
    wait_for(lambda: not processes_here())
    assert take_lines("calls.log") == ["1", "2", "gate"]
    Path("gate").unlink()
    rows, _ = sweep("build.yaml", "-j1")
    assert take_lines("calls.log") == ["gate", "3"] and len(rows) == 4


# While timing: 3 runs check, and the 8th run is the 5th of 6 that are timed.
def stop_while_timing():
    take_lines("runs.log")
    Path("gate-8").touch()
    process = start("time.yaml")
    wait_for(lambda: Path("runs.log").exists() and Path("runs.log").stat().st_size == 16, process)
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT and not processes_here()
    Path("gate-8").unlink()
    take_lines("runs.log")


# The program's own path differs from one sweep to the next.
source = Path("subject.c").read_text().replace("argv[0]", '"here"')
Path("subject.c").write_text(source)
stages = ["frontend", probe(), "emit-x86", "link", measure(repeats=3)]
write("time.yaml", inputs=["subject.c"], matrix={"how": ["0", "7"]}, stages=stages)
stop_while_timing()
rows, printed = sweep("time.yaml")
assert "resuming, with 4 timed runs" in printed and len(take_lines("runs.log")) == 3 + 2
assert all(len(row["run"]["seconds"]) == 3 for row in rows.values())

# A sweep that finished is measured afresh, and so is a program that has been edited since.
assert "resuming" not in sweep("time.yaml")[1] and len(take_lines("runs.log")) == 3 + 6
stop_while_timing()
Path("subject.c").write_text(source + "int more(void) { return 1; }\n")
sweep("time.yaml")
assert len(take_lines("runs.log")) == 3 + 6

# The same goes for a file that the program is given, and after the cache is emptied.
stages[-1] = measure(repeats=3, stdin="given")
write("time.yaml", inputs=["subject.c"], matrix={"how": ["0", "7"]}, stages=stages)
for change in (lambda: Path("given").write_text("new"), lambda: run("--cache-clear")):
    Path("given").write_text("old")
    stop_while_timing()
    change()
    sweep("time.yaml")
    assert len(take_lines("runs.log")) == 3 + 6

# Progress on a terminal. Meanwhile another sweep builds, but runs nothing.
change_module(0)
ours, theirs = pty.openpty()
builder = start_to_gate(["1", "error", "gate"], stderr=theirs, env=os.environ | {"TERM": "xterm"})
shown = b""
while not re.search(rb"built 2 of 3 variants, 1 failed, about \d+ s left", shown):
    shown += os.read(ours, 4096)
timer = start("time.yaml")
assert b"waiting for another sweep" in timer.stderr.readline()
assert not Path("runs.log").exists()
Path("gate").unlink()
os.close(theirs)
assert (builder.wait(), timer.wait()) == (1, 0) and len(take_lines("runs.log")) == 3 + 6
assert load()["rows"]
