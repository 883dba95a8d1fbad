# RUN: %with-client && %python %s
"""Outputs that are no files, and inputs that can be read only once."""

import os
import subprocess
from pathlib import Path

from faults import INTERFACES, PROGRAM, command, run, runs_right, script


def check_program(data):
    Path("copy").write_bytes(data)
    Path("copy").chmod(0o755)
    runs_right("copy")


os.mkfifo("fifo")
for interface in INTERFACES:
    check_program(run(command(interface, "-")))
    with open("log", "wb") as log:
        log.write(b"first")
        log.flush()
        run(command(interface, f"/dev/fd/{log.fileno()}"), pass_fds=[log.fileno()])
    check_program(Path("log").read_bytes().removeprefix(b"first"))
    assert Path("log").read_bytes().startswith(b"first")

    with subprocess.Popen(["cat", "fifo"], stdout=subprocess.PIPE) as reader:
        run(command(interface, "fifo"))
        check_program(reader.stdout.read())
    assert Path("fifo").is_fifo()

    reading, writing = os.pipe()
    os.close(reading)
    run(command(interface, "/dev/stdout"), [1], "Broken pipe", stdout=writing)
    os.close(writing)
    run(command(interface, "app", "-MD", "-MF", "/dev/full"), [1], "No space left")
    assert not Path("app").exists()

with open("/dev/full", "wb") as full:
    for words in ["mtlc-cc --version", "mtlc-cc -E main.c", "mtlc-run --list"]:
        run(words.split(), [1], "No space left", stdout=full)

# A report does not mix with a result that goes to standard output by name.
words = ["mtlc-run", "to-llvm", "main.c", "--dump-after", "opt", "-o", "/dev/stdout"]
assert run(words, says="define").count(b"define") == 1

# With the standard streams closed, no file takes their place and gets the linker's warning.
linker = script("linker", "for fd in 0 1 2; do readlink /proc/$PPID/fd/$fd; done > streams; exit 1")
words = command("mtlc-run", "app", f"--ld-path={linker}")
run(["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *words], [1])
assert Path("streams").read_text().split() == ["/dev/null"] * 3


def from_pipe(name, text, *words, **expected):
    os.mkfifo(name)
    with subprocess.Popen(["sh", "-c", 'printf %s "$1" > "$0"', name, text]):
        run(["mtlc-run", *words, name, "-o", "app"], **expected)


from_pipe("pipe.c", PROGRAM, "native")
runs_right("app")
from_pipe("pipe.mlir", "bad(", "native", codes=[1], says="pipe.mlir:1:1: error")
Path("sweep.yaml").write_text("matrix: {unused: [a, b]}\nstages: [native]\n")
done = subprocess.run(["mtlc-run", "sweep.yaml", "pipe.c"], capture_output=True, text=True)
assert done.returncode and "cannot be a pipe" in done.stdout + done.stderr, done
