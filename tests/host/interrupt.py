# RUN: %fresh && %build-stage %S/Inputs/misbehave.c -o misbehave.so
# RUN: %python %s %S/Inputs/misbehave.yaml
"""A signal in mid-run leaves the old output, and no scratch files or children. On a terminal, a
long run shows its progress."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

Path("main.c").write_text("int main(void) { return 0; }\n")
Path("app").write_text("old")
Path("tmp").mkdir()
environment = dict(os.environ, MTLC_PLUGIN_PATH=os.getcwd(), TMPDIR="tmp", TERM="xterm")
command = ["mtlc-run", sys.argv[1], "main.c", "-o", "app", "--set", "how=wait"]


def start(**options):
    """Returns the run and its child's process id, once the child is there."""
    Path("child.pid").unlink(missing_ok=True)
    process = subprocess.Popen(
        command,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
    while not Path("child.pid").exists():
        assert process.poll() is None
        time.sleep(0.01)
    assert list(Path("tmp").rglob("half-done"))
    return process, int(Path("child.pid").read_text())


def check_clean(child):
    assert Path("app").read_text() == "old"
    assert not list(Path("tmp").iterdir())
    assert not Path(f"/proc/{child}").exists()


for number in [signal.SIGINT, signal.SIGTERM]:
    process, child = start()
    process.send_signal(number)
    assert process.wait() == -number
    check_clean(child)

reader, terminal = pty.openpty()
process, child = start(stderr=terminal)
shown = b""
while b"1 running, 0 waiting] suspect main.c" not in shown:
    shown += os.read(reader, 4096)
os.kill(child, signal.SIGKILL)
assert process.wait() == 1
while b"'/bin/sh' was killed" not in shown:
    shown += os.read(reader, 4096)
check_clean(child)
