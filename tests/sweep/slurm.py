# REQUIRES: slurm
# UNSUPPORTED: sanitized
# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/subject.c .
# RUN: clang -shared -fPIC %S/Inputs/localhost.c -o localhost.so && %python %s
"""--slurm, against a Slurm of one node that this test starts on the loopback interface."""

import contextlib
import ctypes
import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from sweeps import load, measure, probe, run, wait_for, write

PR_SET_PDEATHSIG = 1


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def listening_addresses(port):
    lines = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {line[1][:8] for line in lines if line[3] == "0A" and int(line[1][9:], 16) == port}


def daemon(stack, *words):
    log = os.open(f"{words[0]}.log", os.O_WRONLY | os.O_CREAT)
    stack.callback(os.close, log)
    process = subprocess.Popen(
        words,
        stdout=log,
        stderr=subprocess.STDOUT,
        env=os.environ | {"LD_PRELOAD": str(Path("localhost.so").resolve())},
        preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return process


def ask(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


def start_cluster(stack):
    # The paths of sockets must be short.
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
    (home / "key").touch(0o600)
    (home / "key").write_bytes(os.urandom(128))
    files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
    munged = daemon(
        stack, "munged", "--foreground", "--force", *(f"--{k}={home / v}" for k, v in files.items())
    )
    wait_for((home / "munge").exists, munged)

    ports = free_ports(2)
    (home / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge
SlurmUser={getpass.getuser()}
SlurmdUser={getpass.getuser()}
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
""")
    # No cgroups are used, but slurmd would look for them, and a container may have none.
    (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    for name, port in zip(("slurmctld", "slurmd"), ports, strict=True):
        process = daemon(stack, name, "-D")
        wait_for(lambda port=port: listening_addresses(port), process)
        assert listening_addresses(port) == {"0100007F"}
    wait_for(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle\n", process)
    stack.callback(wait_for, lambda: not ask("squeue", "--noheader"))


def submit(*words, code):
    """Tasks share this folder for temporary files, so the check for leftovers waits for them."""
    done = subprocess.run(["mtlc-run", *words], capture_output=True, text=True)
    wait_for(lambda: not ask("squeue", "--noheader"))
    assert done.returncode == code, done
    job = re.search(r"Submitted job (\d+)", done.stderr)[1]
    return done.stdout + done.stderr, ask("scontrol", "show", "job", job)


HOSTILE = 'a b\'; touch owned; "$(touch owned)"'
write(
    "my sweep.yaml",
    inputs=["subject.c"],
    params={"word": ""},
    matrix={"how": ["0", "1", "crash", "7"]},
    stages=["frontend", probe(), "emit-x86", "link", measure(repeats=2, arguments="${word}")],
)

with contextlib.ExitStack() as stack:
    start_cluster(stack)
    words = ["my sweep.yaml", "--set", f"word={HOSTILE}", "-o", "all.json"]
    printed, jobs = submit(*words, "--slurm", "2", "-j2", "--sbatch=--time=7", code=4)
    rows = load("all.json")["rows"]
    assert [row["status"] for row in rows] == ["ok", "wrong", "crashed", "ok"], printed
    assert rows[3]["run"]["request"]["arguments"] == [HOSTILE] and not Path("owned").exists()
    assert rows[3]["ratios"]["run_seconds"] > 0 and "4 variants: 2 ok" in printed
    for setting in ("ArrayTaskId=", "OverSubscribe=NO", "TimeLimit=00:07:00", "CPUs/Task=2"):
        assert jobs.count(setting) == 2, (setting, jobs)
    assert not list(Path().glob("mtlc-slurm-*"))

    # A task that is lost costs its own rows. Here the second is never submitted.
    printed, _ = submit(*words, "--slurm", "2", "--sbatch=--array=1", code=1)
    assert "shard 2 left no results" in printed and "1 ok, 1 wrong, 2 missing" in printed, printed
    (folder,) = Path().glob("mtlc-slurm-*")
    assert (folder / "1.json").exists()
    shutil.rmtree(folder)

    printed = run(*words, "--slurm", "2", "--sbatch=--partition=none", code=1)
    assert "cannot submit the job" in printed and "artition" in printed, printed

program = shutil.which("mtlc-run")
printed = run(*words, "--slurm", "2", code=1, executable=program, env=os.environ | {"PATH": "/no"})
assert "cannot run 'sbatch'" in printed and not list(Path().glob("mtlc-slurm-*")), printed
