"""corpus.py FOLDER PIPELINE: builds each .cir that has a .expected, and compares what it does."""

import resource
import subprocess
import sys
from pathlib import Path

folder, pipeline = Path(sys.argv[1]), sys.argv[2]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


# The clang that printed these miscompiled them. Each does what its CIR says, not its source.
MISCOMPILED = {
    # ~A() calls f() without first setting the vtable pointer back to A's.
    "gcc-template-tests-vtable1": lambda _: b"exit 134\n",
    # The handler of a constructor's function-try-block lacks its implicit rethrow.
    "try_catch-try-catch_tryblock_04": lambda right: right.replace(
        b"Handler in main(): Exception in A()\n", b""
    ),
}


def outcome(source):
    built = subprocess.run(["mtlc-run", pipeline, source, "-o", "program"], capture_output=True)
    if built.returncode or built.stderr:
        return built.stderr
    ran = subprocess.run(["./program"], stdin=subprocess.DEVNULL, capture_output=True)
    status = ran.returncode if ran.returncode >= 0 else 128 - ran.returncode
    newline = b"\n" if ran.stdout and not ran.stdout.endswith(b"\n") else b""
    return ran.stdout + newline + b"exit %d\n" % status


expectations = sorted(folder.glob("*/*.expected"))
tally = {"as expected": 0, "as miscompiled": 0, "wrong": 0}
for expected in expectations:
    got = outcome(expected.with_suffix(".cir"))
    wanted = expected.read_bytes()
    if got == wanted:
        tally["as expected"] += 1
    elif expected.stem in MISCOMPILED and got == MISCOMPILED[expected.stem](wanted):
        tally["as miscompiled"] += 1
    else:
        tally["wrong"] += 1
        print(f"{expected.stem}: expected {wanted[-300:]}, got {got[-600:]}")
print(", ".join(f"{count} {kind}" for kind, count in tally.items()))
