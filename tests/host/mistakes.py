# RUN: %fresh && %python %s
"""Each mistake in a pipeline is refused with its place, before anything runs. So is a file past a
limit, and no damaged file crashes the host."""

import random
import subprocess
from pathlib import Path

Path("a.c").write_text("#warning the front end ran\nint main(void) { return 0; }\n")
Path("inner.yaml").write_text("params: {depth: 1}\nstages: [opt]\n")


def run(text, *arguments):
    Path("p.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    command = ["mtlc-run", "p.yaml", "a.c", "-o", "out", *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def step(text):
    return f"stages:\n  - frontend\n  - {text}\n  - emit-x86\n  - link\n"


doubling = "".join(f"  p{i + 1}: ${{p{i}}}${{p{i}}}\n" for i in range(60))
for i in range(20):
    Path(f"fan{i}.yaml").write_text(f"stages: [fan{i + 1}.yaml, fan{i + 1}.yaml]\n")
Path("fan20.yaml").write_text("stages: [opt]\n")

MISTAKES = [
    ("", "p.yaml: error: the file is empty"),
    ("- opt", "1:1: error: a pipeline must be a map"),
    ("stagse: [opt]", "1:1: error: unknown key 'stagse'; did you mean 'stages'?"),
    ("description: x", "has no 'stages'"),
    ("stages: opt", "1:9: error: 'stages' must be a list"),
    ("stages:\n\t- opt", "2:1: error: bad YAML"),
    ("stages: [opt]\nstages: [opt]", "2:1: error: the key 'stages' is given twice"),
    ("stages: [opt]\n---\nstages: [opt]", "3:1: error: a second YAML document"),
    ("stages: [*a]", "1:10: error: the alias '*a' has no anchor"),
    (
        b"stages: [opt]\n# caf\xe9 \n",
        "2:7: error: invalid trailing UTF-8 octet; save the file as UTF-8",
    ),
    ("stages: [opt]", "1:10: error: 'opt' takes the form 'llvm', but the inputs are 'source'"),
    ("stages: [frontend, link]", "'link' takes the form 'object source', but 'frontend' before"),
    ("stages: [frontend, emit-x86, opt]", "1:30: error: 'opt' takes the form 'llvm'"),
    ("stages: [frontend, emit-x86, emit-arm64]", "1:30: error: emit-arm64: needs the target"),
    ("target: aarch64-linux-gnu\n" + step("opt"), "5:5: error: emit-x86: needs the target"),
    (step("otp"), "3:5: error: unknown stage 'otp'; did you mean 'opt'?"),
    (step("{use: opt, wiht: {}}"), "3:16: error: unknown key 'wiht'; did you mean 'with'?"),
    (step("{id: x}"), "3:5: error: this step names no stage"),
    (
        step("{use: opt, with: {levle: O2}}"),
        "3:23: error: unknown opt option 'levle'; did you mean 'level'?",
    ),
    (step("{use: opt, with: {level: o3}}"), "3:30: error: unknown level 'o3'; did you mean 'O3'?"),
    (step("{use: opt, with: {level: [O2]}}"), "3:30: error: 'level' takes one value"),
    (step("{use: opt, with: {level: {a: b}}}"), "3:30: error: a value must be text or a list"),
    (step("{use: opt, with: {explain: maybe}}"), "'explain' must be true or false, not 'maybe'"),
    (
        step("{use: opt, with: {passes: [sroa, instcombin]}}"),
        "3:31: error: opt: unknown pass 'instcombin'; did you mean 'instcombine'?",
    ),
    (step("{use: opt, with: {passes: 'function(if-loops(gnv))'}}"), "did you mean 'gvn'?"),
    (step("{use: opt, with: {passes: 'function(sroa'}}"), "3:31: error: opt: invalid pipeline"),
    (step("{use: opt, with: {passes: sroa, level: O1}}"), "either 'level' or 'passes'"),
    (step("{use: split, with: {part_size: 0}}"), "3:36: error: 'part_size' must be from 1 to"),
    (step("{use: split, with: {part_size: 1k}}"), "must be a whole number, not '1k'"),
    (step("{use: opt, with: {level: ${x}}}"), '"${name}" needs its quotes'),
    (
        "params: {level: O2}\n" + step("{use: opt, with: {level: '${levl}'}}"),
        "4:30: error: unknown param 'levl'; did you mean 'level'?",
    ),
    (
        "params: {level: O9}\n" + step("{use: opt, with: {level: '${level}'}}"),
        "1:17: error: unknown level 'O9'",
    ),
    (step("{use: opt, id: 'a${'}"), "has no closing '}'"),
    (
        step("{use: opt, id: x}\n  - {use: opt, id: x}"),
        "4:11: error: the id 'x' is also that of the step at p.yaml:3",
    ),
    (
        step("{use: inner.yaml, with: {dept: 2}}"),
        "3:30: error: unknown param 'dept'; did you mean 'depth'?",
    ),
    (step("absent.yaml"), "3:5: error: cannot read 'absent.yaml'"),
    (step("p.yaml"), "3:5: error: 'p.yaml' includes itself"),
    (
        "stages: [frontend, {use: emit-x86, with: {cpu: skylak}}]",
        "1:48: error: emit-x86: unknown cpu 'skylak'; did you mean 'skylake'?",
    ),
    ("stages: [frontend, {use: emit-x86, with: {cpu: i386}}]", "cannot run 64-bit code"),
    ("stages: [frontend, {use: emit-x86, with: {features: +axv2}}]", "did you mean 'avx2'?"),
    ("stages: [frontend, {use: emit-x86, with: {skip: prologepilog}}]", "unknown optional pass"),
    ("stages: " + "[" * 100000, "nested more than 32 deep"),
    ("#" * (5 << 20), "larger than the limit of 4 MiB"),
    ("params:\n  p0: x\n" + doubling + step("opt"), "more than the limit of 64 MiB"),
    (step("fan0.yaml"), "more than the limit of 4096 steps"),
    (step("{use: opt, with: {passes: '" + "module(" * 100000 + "'}}"), "nested more than 64 deep"),
]
for text, message in MISTAKES:
    result = run(text)
    assert result.returncode == 2 and message in result.stderr, (text[:200], result.stderr[:500])
    assert "the front end ran" not in result.stderr and not Path("out").exists()

result = run(step("opt"), "--set", "level=O1")
assert result.returncode == 2 and "unknown param 'level'" in result.stderr

GOOD = b"""params: {a: &v O1, b: [sroa, "${a}"]}
target: {triple: x86_64-linux-gnu}
flags: "${b}"
input_form: text
stages: [{use: ./none.so, id: "$${x}${a}", if_output: [t, *v], with: {k: "${b}"}}, inner.yaml]
"""
generator = random.Random(1)
for _ in range(300):
    damaged = bytearray(GOOD)
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(damaged))
        damaged[at : at + generator.randint(0, 4)] = generator.sample(
            b'[]{}:,&*$"\n -?\xff\0', generator.randint(0, 2)
        )
    result = run(bytes(damaged))
    assert result.returncode == 2 and "error: " in result.stderr, (damaged, result.stderr)
