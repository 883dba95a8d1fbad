# UNSUPPORTED: sanitized
# RUN: %with-client && %python %s
"""Folders that are read-only or missing, and names that a shell or a tool might misread."""

import os
import time
from pathlib import Path

from faults import INTERFACES, PROGRAM, cached, command, fails, run, runs_right

# Without these capabilities, root is refused as anyone is.
ORDINARY = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

Path("locked").mkdir()
Path("locked/app").write_text("old")
time.sleep(0.02)
run(command("mtlc-run", "app"), env=cached())
locked = [Path("locked"), *Path("cache").rglob("*"), Path("cache")]
for path in locked:
    path.chmod(0o555)
try:
    for interface in INTERFACES:
        fails(ORDINARY + command(interface, "locked/app"), "Permission denied", "locked/app")
        for env in [cached(), {**cached(None), "HOME": "locked"}, {**cached(None), "HOME": None}]:
            Path("app").unlink()
            run(ORDINARY + command(interface, "app"), env=env)
            runs_right("app")
        for folder in ["locked", "absent"]:
            fails(ORDINARY + command(interface, "app"), "temporary", "app", env={"TMPDIR": folder})
    for folder in ["locked/", "locked/new/", "absent/new/"]:
        run([*ORDINARY, "mtlc-run", "to-llvm", "main.c", "-o", folder], [2], "cannot write into")
finally:
    for path in locked:
        path.chmod(0o755)

NAMES = ["-a b", "@é'\"", "${x}$(y)\\", "日本\n#,", "%s", "n" * 230]
for name in NAMES:
    Path(name).mkdir()
    source = f"./{name}/{name}.c"
    Path(source).write_text(PROGRAM)
    for interface in INTERFACES:
        output = f"./{name}/{name}.exec"
        run(command(interface, output, "-g", inputs=[source]), env={"TMPDIR": name})
        runs_right(output)
        os.unlink(output)
        assert os.listdir(name) == [f"{name}.c"]
