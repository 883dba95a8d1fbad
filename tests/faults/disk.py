# UNSUPPORTED: sanitized
# REQUIRES: small-disk
# RUN: %with-client && mkdir disk && unshare --map-root-user --mount %python %s
"""A disk that fills up, at any point, fails the run cleanly or is only the cache's loss."""

import os
import shutil
import subprocess
from pathlib import Path

from faults import INTERFACES, cached, command, fails, run, runs_right

PAGE, PAGES = 4096, 32
subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={PAGES * PAGE}", "none", "disk"], check=True)
Path("disk/app").write_text("old")


def leave_free(pages):
    Path("disk/filler").unlink(missing_ok=True)
    Path("disk/filler").write_bytes(bytes(shutil.disk_usage("disk").free - pages * PAGE))


for interface in INTERFACES:
    for pages in [0, 1]:
        leave_free(pages)
        fails(command(interface, "disk/app"), "No space left", "disk/app")
        run(command(interface, "app"), env=cached("disk/cache"))
        runs_right("app")
        shutil.rmtree("disk/cache")
    # The object does not fit, and then what the linker makes of it does not.
    for pages in [0, 1, 2]:
        leave_free(pages)
        fails(command(interface, "app"), "space left", "app", env={"TMPDIR": "disk"})
        assert sorted(os.listdir("disk")) == ["app", "filler"], os.listdir("disk")

leave_free(0)
Path("a.s").write_text("nop\n")
for words in ["-E main.c", "-c a.s", "-M main.c", "-c -MD main.c"]:
    fails(["mtlc-cc", *words.split(), "-o", "disk/app"], "No space left", "disk/app")
Path("sweep.yaml").write_text("matrix: {unused: [a, b]}\nstages: [native, measure]\n")
run(["mtlc-run", "sweep.yaml", "main.c", "-o", "disk/app.json"], [1], "No space left")
run(["mtlc-run", "sweep.yaml", "main.c"], [1], "No space left", env={"TMPDIR": "disk"})
