# What the reader takes and refuses, and that no damage to a file can crash it.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
import json
import random
import re
import subprocess
from pathlib import Path

import tac_model as model


def run(data, pipeline="tac-run"):
    Path("a b.ir").write_bytes(data if isinstance(data, bytes) else data.encode())
    return subprocess.run(["mtlc-run", pipeline, "a b.ir"], capture_output=True, text=True)


long = "n" * 100000
for text, value in [
    ("x=7\ny=x-1\nz=y--1\nw = z -2\nreturn w", 5),
    ("\ufeff # é\r\n\r\n\tx = 007 # c\r\nL :\r\nreturn x\r\n", 7),
    ("x = 1 # old Macintosh\rx = 2\rreturn x\r", 2),
    ("if = 1\ngoto = 2\nreturn = 3\nif if goto goto\nreturn 0\ngoto:\nreturn return", 3),
    ("x = 1\nx:\nx = x + 1\nc = x <= 4\nif c goto x\nreturn x", 5),
    ("x = -2147483648 / -1\nreturn x", -(2**31)),
    ("x = -7 / 3\nreturn x", -2),
    (f"{long} = 4{' ' * 100000}\ngoto {long}\n{long}:\nreturn {long}", 4),
]:
    result = json.loads(run(text).stdout)
    assert (result["status"], result["value"]) == ("return", value), text
    assert run(text, "tac-optimize").stdout.endswith((f"return {value}\n", "return x\n"))
assert run("").stdout == '{"status":"fell_off","value":0,"steps":0}\n'
assert run("x = 1", "tac-optimize").stdout == "entry:\n"

for text, place, message in [
    ("x = 2147483648", "1:5", "does not fit"),
    ("x = 1\r\nx = -2147483649", "2:5", "does not fit"),
    ("x = " + "9" * 50000, "1:5", "does not fit"),
    ("x = 1 % 2", "1:7", "expected one of"),
    ("x = 1 + 2 + 3", "1:11", "end of the line"),
    ("x = -y", "1:5", "expected a variable or a number"),
    ("x = 0x10", "1:5", "only decimal digits"),
    ("x == 1", "1:4", "expected a variable"),
    ("1x = 1", "1:1", "expected a label, an assignment"),
    ("L: x = 1", "1:4", "end of the line"),
    ("return", "1:7", "expected a variable"),
    ("if x L", "1:6", "expected 'goto'"),
    ("goto 5", "1:6", "expected a label"),
    ("x = 1\n\n  if x goto nowhere # c", "3:13", "there is no label 'nowhere'"),
    ("L:\n L:", "2:2", "already defined, on line 1"),
    ("x = 1\0\nreturn x", "1:6", "printable characters"),
    ("x =\u00a01", "1:4", "printable characters"),
]:
    done = run(text)
    assert done.returncode == 1 and not done.stdout and len(done.stderr) < 400, text
    assert done.stderr.startswith(f"a b.ir:{place}: error: ") and message in done.stderr, (
        done.stderr
    )
assert "UTF-16" in run("return 1".encode("utf-16")).stderr
with open("huge.ir", "wb") as huge:
    huge.truncate(257 << 20)
done = subprocess.run(["mtlc-run", "tac-run", "huge.ir"], capture_output=True, text=True)
assert done.returncode == 1 and "limit of 256 MiB" in done.stderr
Path("huge.ir").unlink()

choose = random.Random(12)
PIECES = [b"", b"\0", b"\xff", b"\r", b"\n", b":", b"=", b"-", b"#", b"goto ", b"9" * 12, b"L0:\n"]
accepted = 0
for _ in range(250):
    data = model.generate(choose, 8).encode()
    for _ in range(choose.randint(1, 2)):
        at = choose.randrange(len(data) + 1)
        data = data[:at] + choose.choice(PIECES) + data[at + choose.choice([0, 0, 1, 1, 5, 999]) :]
    done = run(data, "tac-optimize")
    accepted += done.returncode == 0
    assert done.returncode == 0 or (
        done.returncode == 1 and re.match(r"a b.ir:\d+:\d+: error", done.stderr)
    ), (data, done.stderr)
assert 5 < accepted < 200, accepted
