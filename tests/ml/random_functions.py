# RUN: %fresh && %python %s 1 %if sanitized %{ 3 %} %else %{ 12 %}
"""random_functions.py FIRST COUNT: whatever is made of random code refines it, and is no larger.

The functions have every operation and flag, undef and poison inputs, and branches to take facts
from. The validator checks each as a whole, which the stage itself never does.
"""

import random
import re
import sys
from pathlib import Path

from rewriting import HERE, counts, mtlc, write_eager_model

BINARY = [
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nuw",
    "sub nsw",
    "and",
    "and",
    "or",
    "or disjoint",
    "xor",
]
BY_CONSTANT = [
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "lshr exact",
    "ashr",
    "mul",
    "mul nsw",
    "udiv",
    "srem",
]
CALLS = ["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat", "sadd.sat", "ssub.sat"]
UNARY = ["ctpop(T V)", "ctlz(T V, i1 true)", "cttz(T V, i1 false)", "abs(T V, i1 true)"]
UNARY += ["fshl(T V, T V, T 3)", "fshr(T V, T %y, T %x)", "bitreverse(T V)"]
PREDICATES = ["eq", "ne", "ult", "samesign ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]


def random_function(dice, name):
    kind = dice.choice(["i8", "i8", "i16"])
    values, tests, lines = ["%x", "%y"], [], []

    def value():
        return dice.choice(values[-3:] if dice.random() < 0.7 else values)

    def operand():
        return value() if dice.random() < 0.5 else dice.choice([0, 1, -1, 2, 7, 15, -8, 100, 127])

    def add(text, names=None):
        lines.append(f"%v{len(lines)} = {text}")
        (values if names is None else names).append(f"%v{len(lines) - 1}")

    def add_test():
        add(f"icmp {dice.choice(PREDICATES)} {kind} {value()}, {operand()}", tests)
        if len(tests) > 1 and dice.random() < 0.4:
            forms = [
                "and i1 {}, {}",
                "select i1 {}, i1 true, i1 {}",
                "select i1 {}, i1 {}, i1 false",
            ]
            add(dice.choice(forms).format(*tests[-2:]), tests)

    for step in range(dice.randint(3, 7)):
        roll = dice.random()
        if roll < 0.35:
            add(f"{dice.choice(BINARY)} {kind} {value()}, {operand()}")
        elif roll < 0.5:
            add(f"{dice.choice(BY_CONSTANT)} {kind} {value()}, {dice.randint(1, 7)}")
        elif roll < 0.62:
            add(f"call {kind} @llvm.{dice.choice(CALLS)}({kind} {value()}, {kind} {operand()})")
        elif roll < 0.68:
            add(f"call {kind} @llvm.{dice.choice(UNARY)}".replace("T", kind).replace("V", value()))
        elif roll < 0.75:
            add(f"trunc {dice.choice(['', 'nuw', 'nsw'])} {kind} {value()} to i4", [])
            add(f"{dice.choice(['zext', 'zext nneg', 'sext'])} i4 %v{len(lines) - 1} to {kind}")
        elif roll < 0.9:
            add_test()
            add(f"select i1 {tests[-1]}, {kind} {operand()}, {kind} {value()}")
        else:
            add_test()
            ways = dice.sample([f"label %on{step}", f"label %off{step}"], 2)
            lines.append(f"br i1 {tests[-1]}, {', '.join(ways)}")
            lines.append(f"off{step}:\n  ret {kind} {operand()}\non{step}:")
    x, y = (dice.choice(["", "noundef", f"range({kind} 0, 20)"]) for _ in range(2))
    body = "\n  ".join([*lines, f"ret {kind} {values[-1]}"])
    return f"define {kind} @{name}({kind} {x} %x, {kind} {y} %y) minsize optsize {{\n  {body}\n}}\n"


first, count = map(int, sys.argv[1:])
write_eager_model("eager.safetensors")
applied = proven = 0
for seed in range(first, first + count):
    dice = random.Random(seed)
    Path("in.ll").write_text("".join(random_function(dice, f"f{i}") for i in range(6)))
    options = ["model=eager.safetensors", "validate=true", "budget=1"]
    options.append("goal=speed" if seed % 4 == 0 else "goal=size")
    report = mtlc(HERE / "rewrite.yaml", "in.ll", "-o", "out.ll", *(f"--set={o}" for o in options))
    applied += counts(re.search("ml-rewrite: in.ll: .*", report)[0])["applied"]
    proven += sum(map(int, re.findall(r"functions?: (\d+) proven", report)))
    assert all(int(b) < int(a) for a, b in re.findall(r"kept .*: (\d+) -> (\d+)", report)), report
assert applied >= proven >= count, (applied, proven)
