# RUN: %with-client && %python %s
"""Nothing that a run writes replaces a file that it reads, however the two are spelt."""

import os
import time
from pathlib import Path

from faults import INTERFACES, PROGRAM, cached, command, fails, run, runs_right

INPUT = "is also an input"
Path("main.c").write_text('#include "part.inc"\n')
Path("part.inc").write_text(PROGRAM)
Path("empty.s").write_text("\n")
Path("script").write_text("{ global: main; };\n")
Path("folder").mkdir()
os.symlink("main.c", "soft")
os.link("main.c", "hard")
run(["mtlc-cc", "-c", "empty.s"])

# The output, the flags, and the file that is at risk.
CASES = [
    ("soft", [], "main.c"),
    ("hard", [], "hard"),
    ("folder/../part.inc", [], "part.inc"),
    ("script", ["-Wl,--version-script=script"], "script"),
    ("app", ["-MD", "-MF", "part.inc"], "part.inc"),
    ("app", ["-Wl,-Map,main.c"], "main.c"),
]
for interface in INTERFACES:
    for output, flags, victim in CASES:
        fails(command(interface, output, *flags), INPUT, victim)
assert not Path("app").exists()

Path("words").write_text("main.c\n")
Path("p.yaml").write_text("stages: [native]\n")
Path("rules").write_text("mtlc-rules 1\n")
for words, says, victim in [
    ("mtlc-cc -E main.c -o main.c", INPUT, "main.c"),
    ("mtlc-cc -E main.c -o part.inc", INPUT, "part.inc"),
    ("mtlc-cc -M main.c -MF main.c", INPUT, "main.c"),
    ("mtlc-cc -c empty.s -o empty.s", INPUT, "empty.s"),
    ("mtlc-cc main.c empty.o -o empty.o", INPUT, "empty.o"),
    ("mtlc-cc @words -o words", INPUT, "words"),
    ("mtlc-cc --mtlc-pipeline=p.yaml -E main.c -o p.yaml", "part of the pipeline", "p.yaml"),
    ("mtlc-run ml main.c --set rules=rules -o rules", "also this step's 'rules'", "rules"),
    ("mtlc-run native main.c --trace part.inc", INPUT, "part.inc"),
    ("mtlc-run native main.c -o words --trace ./words", "cannot be both", "words"),
    ("mtlc-run native main.c -o words -- -Wl,-Map=words", "cannot be both", "words"),
]:
    fails(words.split(), says, victim)

# A result from the cache has read its files too.
Path("other.inc").touch()
time.sleep(0.02)
run(command("mtlc-run", "other.inc"), env=cached())
fails(command("mtlc-run", "part.inc"), INPUT, "part.inc", env=cached())
Path("other.inc").unlink()
os.symlink("part.inc", "other.inc")
fails(command("mtlc-run", "other.inc"), INPUT, "part.inc", env=cached())

# An output that is only named, or that only could have been read, is no input.
for _ in range(2):
    flags = ["-shared", "-fPIC", "-Wl,-soname,libm.so", "-L/usr/lib/x86_64-linux-gnu", "-L.", "-lm"]
    run(command("mtlc-cc", "libm.so", *flags))

os.symlink("folder/new", "dangling")
run(command("mtlc-run", "dangling"))
runs_right("folder/new")

# The linker's side files speak of the output, and of no scratch file.
for interface in INTERFACES:
    flags = ["empty.o", "-Wl,--dependency-file=link.d,-Map,link.map"]
    run(command(interface, "my app", *flags))
    rules = Path("link.d").read_text()
    assert rules.startswith("my\\ app: \\\n") and "\nempty.o:\n" in rules, rules
    assert "mtlc-" not in rules + Path("link.map").read_text()
    Path("link.d").unlink()
