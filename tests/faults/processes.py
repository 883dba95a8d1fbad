# RUN: %with-client && %python %s
"""A tool that is killed, and a signal while one runs, leave the old output and nothing else."""

import os
import resource
import signal
import subprocess
from pathlib import Path

from faults import INTERFACES, command, fails, run, script

Path("app").write_text("old")
dying = script("dying", "kill -KILL $$")
for interface in INTERFACES:
    fails(command(interface, "app", f"--ld-path={dying}"), "was killed (Killed)", "app")
    fails(
        command(interface, "app"),
        "File ",
        "app",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)),
    )

# The clang that ClangIR comes from, and the assembler, are the only ones that are not in-process.
Path("cir.yaml").write_text("stages: [{use: frontend-cir, with: {clang: dying}}, emit-llvm]\n")
fails(["mtlc-run", "cir.yaml", "main.c", "-o", "app"], "was killed", "app")
Path("bin").mkdir()
script("bin/as", 'while [ "$1" != -o ]; do shift; done; echo half > "$2"; kill -KILL $$')
Path("a.s").touch()
fails(["mtlc-cc", "-Bbin", "-fno-integrated-as", "-c", "a.s", "-o", "app"], "was killed", "app")

for interface in ["mtlc-run", "mtlc-cc"]:
    for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
        linker = script("signalling", f"echo $$ > pid; kill -{int(number)} $PPID; exec sleep 600")
        run(
            command(interface, "app", f"--ld-path={linker}"),
            [-number],
            preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
        )
        assert not os.path.exists(f"/proc/{Path('pid').read_text().strip()}")
        assert Path("app").read_text() == "old"

# A library handles no signal, but the output is still whole.
linker = script("signalling", "kill -TERM $PPID")
done = subprocess.run(command("api", "app", f"--ld-path={linker}"))
assert done.returncode == -signal.SIGTERM and Path("app").read_text() == "old"
