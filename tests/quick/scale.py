# RUN: %fresh && %python %s
"""Large modules and functions: the bytes never depend on -j, and ELF's 16-bit section numbers and
the allocator's budget can both be passed."""

import subprocess
from pathlib import Path

BACKEND = Path(__file__).with_name("Inputs") / "backend.yaml"


def build(name, lines, *options):
    Path("in.ll").write_text("\n".join(lines))
    subprocess.run(["mtlc-run", BACKEND, "in.ll", "-o", name, *options], check=True)
    return Path(name).read_bytes()


def exit_code(name):
    subprocess.run(["clang", "-fuse-ld=lld", name, "-o", "program"], check=True)
    return subprocess.run(["./program"]).returncode


# Each function has a group, a section and relocations.
COUNT = 22000
chain = [f"define i32 @f{COUNT}(i32 %x) {{ ret i32 %x }}"]
for i in range(COUNT):
    chain.append(f"$f{i} = comdat any\ndefine linkonce_odr i32 @f{i}(i32 %x) comdat {{")
    chain.append(f"%y = add i32 %x, 1\n%r = tail call i32 @f{i + 1}(i32 %y)\nret i32 %r }}")
chain.append("define i32 @main() { %r = call i32 @f0(i32 0)\nret i32 %r }")
assert build("one.o", chain, "-j1") == build("many.o", chain, "-j7")
assert exit_code("one.o") == COUNT % 256

# Thousands of values are all live through thousands of blocks.
COUNT = 4000
wide = ["define i32 @main(i32 %argc) {"]
wide += [f"%v{i} = add i32 %argc, {i}" for i in range(COUNT)]
wide += ["%s0 = add i32 0, 0", "br label %b0"]
for i in range(COUNT):
    wide += [f"b{i}:", f"%s{i + 1} = add i32 %s{i}, %v{i}", f"br label %b{i + 1}"]
wide += [f"b{COUNT}:", f"ret i32 %s{COUNT} }}"]
build("wide.o", wide)
assert exit_code("wide.o") == sum(range(1, COUNT + 1)) % 256
