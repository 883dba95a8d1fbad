"""Seeded random tensor programs give the numbers that Python does, and free every buffer once."""

# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s %S/Inputs/watch-heap

import random
import subprocess
import sys
from pathlib import Path

SIZE = 4
T = f"tensor<{SIZE}xi32>"
MASK = 2**32 - 1


class Function:
    """Writes a function of two tensors and a flag, and a Python function that does the same."""

    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees
        self.text, self.count = [], 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def block(self, visible, depth):
        """Returns two of the block's tensors, and what running it does to a dict of values."""
        visible, actions = list(visible), []
        for _ in range(self.rng.randint(1, 4)):
            results = [self.name(), self.name()]
            actions.append(self.statement(results, visible, depth))
            visible += results

        def run(values):
            for action in actions:
                action(values)

        return self.rng.choices(visible[-4:] + visible, k=2), run

    def statement(self, results, visible, depth):
        """Defines both results."""
        r, s = results
        a, b = self.rng.choices(visible, k=2)
        kinds = ["add", "insert", "slice"] + ["call"] * 2 * bool(self.callees)
        kind = self.rng.choice(kinds + ["if", "for"] * (depth < 2))
        say = self.text.append
        if kind == "add":
            numbers = [self.rng.randint(0, 99) for _ in range(SIZE)]
            say(f"{r} = linalg.add ins({a}, {b} : {T}, {T}) outs({a} : {T}) -> {T}")
            say(f"{s} = arith.constant dense<{numbers}> : {T}")
            return lambda v: v.update(
                {r: [(x + y) & MASK for x, y in zip(v[a], v[b], strict=True)], s: numbers}
            )
        if kind == "insert":
            say(f"{r}x = tensor.extract {b}[%c3] : {T}")
            say(f"{r} = tensor.insert {r}x into {a}[%c1] : {T}")
            say(f"{s} = tensor.splat {r}x : {T}")
            return lambda v: v.update({r: [v[a][0], v[b][3], *v[a][2:]], s: [v[b][3]] * SIZE})
        if kind == "slice":
            say(f"{r}x = tensor.extract_slice {b}[1] [2] [2] : {T} to tensor<2xi32>")
            say(f"{r} = tensor.insert_slice {r}x into {a}[0] [2] [1] : tensor<2xi32> into {T}")
            say(f"{s} = arith.select %flag, {a}, {b} : {T}")
            return lambda v: v.update({r: v[b][1::2] + v[a][2:], s: v[a if v["%flag"] else b]})
        if kind == "call":
            name, callee = self.rng.choice(self.callees)
            say(f"{r}, {s} = func.call @{name}({a}, {b}, %not) : ({T}, {T}, i1) -> ({T}, {T})")
            return lambda v: v.update(zip(results, callee(v[a], v[b], not v["%flag"]), strict=True))
        if kind == "if":
            return self.branch(results, visible, depth)
        return self.loop(results, [a, b], visible, depth)

    def nested(self, visible, depth):
        given, run = self.block(visible, depth + 1)
        self.text.append(f"scf.yield {', '.join(given)} : {T}, {T} }}")

        def results(values):
            run(values)
            return [values[name] for name in given]

        return results

    def branch(self, results, visible, depth):
        self.text.append(f"{', '.join(results)} = scf.if %flag -> ({T}, {T}) {{")
        then = self.nested(visible, depth)
        self.text.append("else {")
        otherwise = self.nested(visible, depth)
        return lambda v: v.update(zip(results, (then if v["%flag"] else otherwise)(v), strict=True))

    def loop(self, results, starts, visible, depth):
        carried, turns = [self.name(), self.name()], self.rng.choice([0, 1, 3, 3])
        pairs = f"{carried[0]} = {starts[0]}, {carried[1]} = {starts[1]}"
        i, given = self.name(), ", ".join(results)
        if self.rng.random() < 0.7:
            self.text.append(f"{given} = scf.for {i} = %c0 to %c{turns} step %c1")
            self.text.append(f"iter_args({pairs}) -> ({T}, {T}) {{")
            body = self.nested(visible + carried, depth)
        else:
            types = f"{T}, {T}, index"
            self.text += [
                f"{given}, {i}n = scf.while ({pairs}, {i} = %c0) : ({types}) -> ({types}) {{",
                f"{i}go = arith.cmpi ult, {i}, %c{turns} : index",
                f"scf.condition({i}go) {', '.join(carried)}, {i} : {types} }} do {{",
                f"^body({carried[0]}: {T}, {carried[1]}: {T}, {i}: index):",
                f"{i}next = arith.addi {i}, %c1 : index",
            ]
            body = self.nested(visible + carried, depth)
            self.text[-1] = self.text[-1].replace(f" : {T}, {T}", f", {i}next : {types}")

        def run(values):
            state = [values[name] for name in starts]
            for _ in range(turns):
                values.update(zip(carried, state, strict=True))
                state = body(values)
            values.update(zip(results, state, strict=True))

        return run

    def whole(self, name):
        visibility = self.rng.choice(["", "private"])
        self.text += [
            f"func.func {visibility} @{name}(%a: {T}, %b: {T}, %flag: i1) -> ({T}, {T}) {{",
            *(f"%c{i} = arith.constant {i} : index" for i in range(SIZE)),
            "%true = arith.constant true",
            "%not = arith.xori %flag, %true : i1",
        ]
        given, run = self.block(["%a", "%b"], 0)
        self.text.append(f"return {', '.join(given)} : {T}, {T} }}")

        def call(a, b, flag):
            values = {"%a": a, "%b": b, "%flag": flag}
            run(values)
            return [values[name] for name in given]

        return call


def check(seed):
    rng = random.Random(seed)
    functions, text, expected = [], [], []
    for number in range(4):
        function = Function(rng, list(functions))
        functions.append((f"f{number}", function.whole(f"f{number}")))
        text += function.text

    a, b = [1, 2, 3, 4], [50, 60, 70, 80]
    text += [
        "func.func @main() {",
        "%c0 = arith.constant 0 : index",
        "%pad = arith.constant 0 : i32",
        "%False = arith.constant false",
        "%True = arith.constant true",
        f"%a = arith.constant dense<{a}> : {T}",
        f"%half = arith.constant dense<{[x // 2 for x in b]}> : {T}",
        f"%b = arith.addi %half, %half : {T}",
    ]
    for name, call in functions:
        for flag in [False, True]:
            r = f"%{name}{flag}"
            text.append(f"{r}:2 = call @{name}(%a, %b, %{flag}) : ({T}, {T}, i1) -> ({T}, {T})")
            for i, numbers in enumerate(call(a, b, flag)):
                text.append(f"{r}_{i} = vector.transfer_read {r}#{i}[%c0], %pad")
                text.append(f"  : {T}, vector<{SIZE}xi32>")
                text.append(f"vector.print {r}_{i} : vector<{SIZE}xi32>")
                signed = (x - (x >> 31 << 32) for x in numbers)
                expected.append(f"( {', '.join(map(str, signed))} )")
    Path(f"{seed}.mlir").write_text("\n".join([*text, "return }"]))

    result = subprocess.run([sys.argv[1], f"{seed}.mlir"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), f"seed {seed}: {result.stderr}"
    *printed, heap = result.stdout.splitlines()
    assert printed == expected, f"seed {seed}: {printed} instead of {expected}"
    assert heap.startswith("0 blocks left"), f"seed {seed}: {heap}"


for number in range(int(sys.argv[2]) if sys.argv[2:] else 12):
    check(number)
