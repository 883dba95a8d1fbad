# RUN: %fresh && %build-stage %S/Inputs/meet.c -o meet.so && %python %s
"""Threads work only as far as make's tokens allow, and every token goes back."""

import os
import subprocess
from pathlib import Path

Path("many.c").write_text("".join(f"int f{i}(int x) {{ return x * {i}; }}\n" for i in range(8)))
Path("p.yaml").write_text("""\
params: {company: 1, crash: false}
stages:
  - frontend
  - {use: split, with: {part_size: 1}}
  - {use: ./meet.so, with: {company: "${company}", crash: "${crash}"}}
  - emit-x86
""")
BOTH = min(2, len(os.sched_getaffinity(0)))


def most_threads(makeflags, company, fds=(), crash=False):
    variables = {
        "MAKEFLAGS": makeflags,
        "MTLC_PIPELINE": "p.yaml",
        "MTLC_SET": f"company={company} crash={crash}",
        "MTLC_CRASH_DIR": ".",
    }
    done = subprocess.run(
        ["mtlc-cc", "-c", "many.c"],
        env=os.environ | variables,
        pass_fds=fds,
        capture_output=True,
        check=False,
    )
    assert done.returncode == (4 if crash else 0), done.stderr
    return max(map(int, done.stdout.split()), default=0)


def drain(fd):
    os.set_blocking(fd, False)
    try:
        return os.read(fd, 100)
    except BlockingIOError:
        return b""
    finally:
        os.set_blocking(fd, True)


os.mkfifo("the fifo")
fifo = os.open("the fifo", os.O_RDWR)
reading, writing = os.pipe()
for address, out, into, inherited in [
    (f"{reading},{writing}", reading, writing, (reading, writing)),
    ("fifo:the\\ fifo", fifo, fifo, ()),
]:
    flags = f"k -j8 --jobserver-auth={address} -- X=-j1"
    assert most_threads(flags, 1, inherited) == 1
    assert drain(out) == b""
    for crashing in [False, True]:
        os.write(into, b"T")
        assert most_threads(flags, BOTH, inherited, crashing) == (0 if crashing else BOTH)
        assert os.get_blocking(out)
        assert drain(out) == b"T"

# Descriptors that make has closed, or that are now another pipe's, are left alone.
os.write(writing, b"T")
assert most_threads(f"-j8 --jobserver-auth={reading},{writing}", 1) == 1
assert most_threads(f"-j8 --jobserver-auth={reading},{fifo}", 1, (reading, fifo)) == 1
assert most_threads("-j1", 1) == 1
assert most_threads("", BOTH) >= BOTH
