# Nothing that happens to the cache's folder can fail a run or change its result.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
import random
import resource
import subprocess
import time
from pathlib import Path

from cached import clear, entries, run, steps_computed, write

BUILD = ["mtlc-run", "native", "a.c", "b.c", "-o", "out"]
choose = random.Random(1)


def check(*words, **options):
    Path("out").unlink(missing_ok=True)
    assert run(*BUILD, *words, **options).stderr == ""
    assert Path("out").read_bytes() == fresh


def shown(key, env=None):
    lines = run("mtlc-run", "--cache-show", env=env).stdout.splitlines()
    return next(line.split()[1] for line in lines if line.startswith(key))


write("a.c", "#include <stdio.h>\nint b(void); int main(void) { return b(); }\n")
write("b.c", "int b(void) { return 0; }\n")
run(*BUILD, "--no-cache")
run(*BUILD, env={"MTLC_NO_CACHE": "1"})
fresh = Path("out").read_bytes()
assert not Path("cache").exists() and shown("entries") == "0"

check()
assert int(shown("entries")) == len(entries()) > 0
write("cache/entries/mine.txt", "keep")
run("mtlc-run", "--cache-clear")
assert not entries() and Path("cache/entries/mine.txt").exists()


def flip(data):
    at = choose.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << choose.randrange(8)]) + data[at + 1 :]


for damage in [flip, flip, lambda d: d[: len(d) // 2], lambda d: b"", lambda d: d + b"x", "swap"]:
    clear()
    check()
    contents = [entry.read_bytes() for entry in entries()]
    contents = contents[1:] + contents[:1] if damage == "swap" else map(damage, contents)
    for entry, data in zip(entries(), contents, strict=True):
        entry.write_bytes(data)
    Path("cache/entries/size").write_bytes(b"\xff" * 16)
    check()
    assert steps_computed(*BUILD[1:]) == []

# A folder that cannot be made, and a disk with no room for the largest entries.
check(env={"MTLC_CACHE_DIR": "a.c/cache"})
check(env={"MTLC_CACHE_DIR": "/proc/cache"})
clear()
room = (len(fresh) + 64,) * 2
check(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room))
check()

# Runs that race, and runs that are killed at any moment.
clear()
start = time.monotonic()
racers = [subprocess.Popen([*BUILD[:-1], f"out{i}"]) for i in range(4)]
assert [racer.wait() for racer in racers] == [0] * 4
assert all(Path(f"out{i}").read_bytes() == fresh for i in range(4))
duration = (time.monotonic() - start) / 3
for _ in range(6):
    clear()
    victim = subprocess.Popen(["env", "TMPDIR=.", *BUILD[:-1], "killed"])
    time.sleep(choose.random() * duration)
    victim.kill()
    victim.wait()
    check()

# The bound holds, and what was used last stays.
clear()
small = {"MTLC_CACHE_SIZE": "200K"}
for i in range(12):
    run("mtlc-run", "native", "a.c", "-o", "a.o", "--", f"-DN={i}", env=small)
    computed = steps_computed("native", "b.c", "-o", "b.o", env=small)
    assert bool(computed) == (i == 0)
    assert sum(entry.stat().st_size for entry in entries()) <= 200 << 10
assert steps_computed("native", "a.c", "-o", "a.o", flags=["-DN=0"], env=small)
assert "MTLC_CACHE_SIZE" in run(*BUILD, code=2, env={"MTLC_CACHE_SIZE": "lots"}).stderr

home = {"MTLC_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": "home"}
assert shown("folder", home) == "home/.cache/mtlc"
assert shown("folder", {**home, "XDG_CACHE_HOME": "/x"}) == "/x/mtlc"
check(env={**home, "HOME": ""})

# The output is checked on a hit as well.
check()
Path("out").unlink()
Path("out").symlink_to("a.c")
assert "also an input" in run(*BUILD, code=2).stderr
