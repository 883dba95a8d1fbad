# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s
"""Each limit of docs/limits.md is a refusal, within 4 GB of address space and 5 s of processor
time. Those of a pipeline's own shape are in host/mistakes.py."""

import os
import resource
from pathlib import Path

from faults import PROGRAM, cached, run, runs_right


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def refused(line, says):
    run(["sh", "-c", line], (1, 2), says, env=cached(), preexec_fn=cap)


def sparse(name, size, start=""):
    Path(name).write_text(start)
    os.truncate(name, size)


Path("saved.yaml").write_text("input_form: llvm\nstages: [opt]\n")
# The ending, a command with {} for the file, and its limit in MiB.
READERS = [
    *[(e, "mtlc-run native {}", 1024) for e in ["c", "ll", "bc", "cir", "mlir", "adb"]],
    ("c", "mtlc-cc -E {}", 1024),
    ("ir", "mtlc-run tac-run {}", 256),
    ("yaml", "mtlc-run {} main.c", 4),
    ("txt", "mtlc-run check-rules {}", 4),
    ("bc", "mtlc-run saved.yaml {}", 1024),
    ("safetensors", "mtlc-run ml main.c --set model={}", 64),
    ("safetensors", "mtlc-run size main.c --set model={}", 64),
]
for ending, line, limit in READERS:
    sparse(f"huge.{ending}", 1 << 40)
    refused(line.format(f"huge.{ending}"), f"limit of {limit} MiB")
    os.symlink("/dev/zero", f"zero.{ending}")
    if "-E" not in line:
        is_input = ending not in ["yaml", "safetensors"]
        refused(line.format(f"zero.{ending}"), "never ends" if is_input else "limit of")
    os.unlink(f"huge.{ending}")
    os.unlink(f"zero.{ending}")

sparse("huge.o", 1 << 40)
os.symlink("/dev/zero", "zero.o")
for ending in ["c", "ll", "cir", "mlir", "adb", "json"]:
    sparse(f"holes.{ending}", 32 << 20, "\n")
Path("includes.c").write_text('#include "huge.o"\n')
Path("deep.ll").write_text("@g = external global " + "[1 x " * 10**6)
for i in range(40):
    Path(f"fan{i}").write_text(f"@fan{i + 1} @fan{i + 1}\n")
Path("fan40").touch()
Path("many").write_text("-g " * 10**6)
Path("long.txt").write_text(f"mtlc-rules 1\nr [{',' * 40000}] {' ' * 10**6}\n")
Path("wide.safetensors").write_bytes((1 << 21).to_bytes(8, "little") + b"{" + b" " * (1 << 21))
Path("invalid.ll").write_text("define i8 @f() {\n%a = add i8 %a, 1\nret i8 %a\n}\n")
for line, says in [
    ("mtlc-run native main.c huge.o", "huge.o"),
    ("mtlc-cc main.c zero.o", "never ends"),
    ("mtlc-run native includes.c", "limit of 1024 MiB"),
    *[
        (f"mtlc-run native holes.{ending}", "this is not text")
        for ending in ["c", "ll", "mlir", "adb"]
    ],
    ("mtlc-run native holes.cir", "holes.cir:2:1: error"),
    ("mtlc-run --merge holes.json", "holes.json:2:1: error"),
    ("mtlc-run --merge /dev/zero", "no plain file"),
    ("mtlc-run native deep.ll", "nested more than 10000 deep on line 1"),
    ("mtlc-cc -xc - < /dev/zero", "limit of 256 MiB"),
    ("mtlc-cc -E -xc - < huge.o", "limit of 1024 MiB"),
    ("cat /dev/zero | mtlc-run native /dev/stdin -- -xc", "limit of 256 MiB"),
    ("mtlc-cc @/dev/zero", "limit of 256 MiB"),
    *[(f"mtlc-cc @{name}", "response files are over") for name in ["fan0", "many", "huge.o"]],
    ("mtlc-run check-rules long.txt", "limit of 4096 bytes"),
    ("mtlc-run ml main.c --set model=wide.safetensors", "header is over the limit"),
    ("mtlc-run saved.yaml invalid.ll", "invalid IR"),
]:
    refused(line, says)


def listed(item, count):
    return "[" + ",".join([item] * count) + "]"


Path("big.yaml").write_text("stages: [opt]\n#" + "x" * (3 << 20))
Path("ids.yaml").write_text(f"stages: {listed('{use: opt, id: a}', 4000)}")
long_list = f"params: {{big: {listed('a', 10**5)}}}\n"
named = "'${big}'"
for text, says in [
    (f"{long_list}stages: {listed(f'{{use: opt, with: {{passes: {named}}}}}', 4000)}", "64 MiB"),
    (f"{long_list}matrix: {{a: {listed(named, 10**5)}}}\nstages: [opt]", "64 MiB"),
    (f"flags: &a {listed('a', 10**5)}\nmatrix: {{a: {listed('*a', 10**5)}}}", "64 MiB"),
    (f"matrix: {{a: {listed('a', 10**5 + 1)}}}", "limit of 100000 values"),
    (f"stages: [{{use: ids.yaml, id: {'x' * 10**6}}}]", "limit of 1024 bytes"),
    (f"stages: {['./' * i + 'big.yaml' for i in range(200)]}", "limit of 16 MiB"),
    (f"matrix: {{a: [b, c]}}\noutput: {'a/' * 10**6}${{a}}", "longer than a path"),
]:
    Path("p.yaml").write_text(text)
    refused("mtlc-run ./p.yaml main.c", says)

# Threads leave room for the work, and a cache entry that has grown is only a miss.
sources = [f"f{i}.c" for i in range(32)]
for i, name in enumerate(sources):
    Path(name).write_text(f"int f{i};\n" if i else PROGRAM)
run(["mtlc-run", "native", *sources, "-j", "64"], preexec_fn=cap)
runs_right("a.out")
for _ in range(2):
    run(["mtlc-run", "native", "main.c", "-o", "app"], env=cached(), preexec_fn=cap)
    runs_right("app")
    for entry in Path("cache/entries").glob("*.0"):
        os.truncate(entry, 1 << 40)
for path in [Path("huge.o"), *Path("cache/entries").iterdir(), *Path().glob("holes.*")]:
    path.unlink()
