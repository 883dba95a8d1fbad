"""corpus.py FOLDER PIPELINE: builds each .cir that has a .expected, and compares what it does."""

import resource
import subprocess
import sys
from pathlib import Path

folder, pipeline = Path(sys.argv[1]), sys.argv[2]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def outcome(source):
    built = subprocess.run(["mtlc-run", pipeline, source, "-o", "program"], capture_output=True)
    if built.returncode or built.stderr:
        return built.stderr
    ran = subprocess.run(["./program"], stdin=subprocess.DEVNULL, capture_output=True)
    status = ran.returncode if ran.returncode >= 0 else 128 - ran.returncode
    newline = b"\n" if ran.stdout and not ran.stdout.endswith(b"\n") else b""
    return ran.stdout + newline + b"exit %d\n" % status


expectations = sorted(folder.glob("*/*.expected"))
right = 0
for expected in expectations:
    got = outcome(expected.with_suffix(".cir"))
    right += got == expected.read_bytes()
    if got != expected.read_bytes():
        print(f"{expected.stem}: expected {expected.read_bytes()[-300:]}, got {got[-600:]}")
print(f"{right} of {len(expectations)} right")
