"""Random builder programs must print what model.py says, at each level.

    programs.py TARGET FIRST-SEED COUNT

TARGET is x86-64, which runs in the JIT and as a program, or arm64. The programs mix every type,
jump anywhere, and read temporaries that some paths have not defined.
"""

import random
import subprocess
import sys
from pathlib import Path

import model

TYPES = [*model.INTEGERS, *model.FLOATS, "int32", "int64", "uint32", "uint64"]
EDGES = [0, 1, 2, -1, -2, 7, 8, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, -128, 32767, -32768]
EDGES += [2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**32, 2**63 - 1, -(2**63)]
REALS = ["0.0", "-0.0", "0.1", "-1.5", "255.9", "3e9", "1e19", "-1e30", "1e300", "inf", "nan"]
WHOLE = ["int8", "int32", "int64", "uint32"]
FUNCTIONS = 8


class Body:
    def __init__(self, rng, number, signatures, globals_):
        self.rng, self.number, self.signatures = rng, number, signatures
        self.lines, self.types = [], {}
        self.exposes = rng.random() < 0.1
        result, params = signatures[number]
        self.lines.append(f"fn f{number} {result} {' '.join(params)}")
        self.storage = [self.define(f"param {i}", kind) for i, kind in enumerate(params)]
        self.storage += [self.define(f"ref {name}", kind) for name, kind in globals_.items()]
        for i in range(rng.choice([2, 5, 9, 70])):
            kind = rng.choice(TYPES)
            self.storage.append(self.define(f"local v{i} {kind}", kind))
            self.lines.append(f"assign {self.storage[-1]} {self.operand()}")
        self.lines += ["fuel = local fuel int32", "assign fuel 12", "hash = ref hash"]
        self.lines += ["bytes = local bytes uint8[160]", "start = address bytes uint8*"]
        self.lines.append("base = binary + start 80 uint8*")
        self.lines += ["cell = local cell uint64", "scratch = address cell uint64*"]

    def define(self, call, kind, visible=True):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {call}")
        if visible:
            self.types[name] = kind
        return name

    def hidden(self, call):
        return self.define(call, None, visible=False)

    def operand(self, floats=True):
        rng = self.rng
        names = [name for name, kind in self.types.items() if floats or kind not in model.FLOATS]
        choice = rng.random()
        if floats and choice < 0.06:
            return self.hidden(f"float {rng.choice(REALS)} {rng.choice(list(model.FLOATS))}")
        if choice < 0.25 or not names:
            return str(rng.choice([*EDGES, rng.randrange(-(2**63), 2**63)]))
        return rng.choice(names if choice < 0.7 else names[-6:])

    def observe(self, name, kind):
        if kind in model.FLOATS:
            # The bits of a NaN differ between processors.
            self.lines.append(f"store scratch {name} {kind}")
            word = self.hidden(f"load scratch uint{model.bits(kind)}")
            is_number = self.hidden(f"binary == {name} {name} int64")
            name = self.hidden(f"binary * {word} {is_number} int64")
        mixed = self.hidden(f"binary + {self.hidden('binary * hash 1000003 int64')} {name} int64")
        high = self.hidden(f"binary >> {mixed} 29 uint64")
        self.lines.append(f"assign hash {self.hidden(f'binary ^ {mixed} {high} int64')}")

    def arithmetic(self, kind):
        is_float = kind in model.FLOATS
        op = self.rng.choice([*"+-*/%", *([] if is_float else [*"&|^/", "<<", ">>", ">>"])])
        left, right = self.operand(is_float), self.operand(is_float)
        if op in "/%" and not is_float:
            if right in self.types:
                right = self.hidden(f"binary | {right} 1 {self.types[right]}")
            else:
                right = self.rng.choice(["-1", "1", "3", "8", "-7", "100"])
        return f"binary {op} {left} {right} {kind}"

    def address(self):
        offset = self.hidden(f"binary & {self.operand(False)} 3 int32")
        for forms in [["+ {} 5", "+ 1 {}", "- {} 2"], ["* {} 8", "* 2 {}", "* {} 3", "<< {} 2"]]:
            if self.rng.random() < 0.7:
                kind = self.rng.choice(["int64", "int64", "int8"])
                offset = self.hidden(f"binary {self.rng.choice(forms).format(offset)} {kind}")
        form = self.rng.choice(["+ base {}", "+ {} base", "- base {}"]).format(offset)
        return self.hidden(f"binary {form} {'int64' if self.exposes else 'uint8*'}")

    def value(self):
        rng, kind = self.rng, self.rng.choice(TYPES)
        is_float, choice = kind in model.FLOATS, rng.random()
        if choice < 0.2:
            op = rng.choice([*model.COMPARISONS, "&&", "||"])
            call = f"binary {op} {self.operand()} {self.operand()} {kind}"
        elif choice < 0.24:
            divisor = rng.choice([1, 2, 6, 8, 128, -4, -(2**63) + 2**7])
            rest = self.hidden(f"binary % {self.operand(False)} {divisor} {rng.choice(WHOLE)}")
            call = rng.choice([f"binary == {rest} 0 {kind}", f"unary ! {rest} {kind}"])
        elif choice < 0.3:
            op = rng.choice("-!" if is_float else "-!~")
            call = f"unary {op} {self.operand(is_float or op == '!')} {kind}"
        elif choice < 0.42:
            call = f"cast {self.operand()} {kind}"
        elif choice < 0.5 and not is_float:
            call = f"load {self.address()} {kind}"
        elif choice < 0.53 and self.number < FUNCTIONS // 2:
            callee = rng.randrange(FUNCTIONS // 2, FUNCTIONS)
            arguments = [self.operand() for _ in self.signatures[callee][1]]
            call = f"call f{callee} {kind} {' '.join(arguments)}"
        else:
            call = self.arithmetic(kind)
        kind = model.result_type(call.split(), kind)
        name = self.define(call, kind)
        if rng.random() < 0.6:
            self.observe(name, kind)
        return name

    def statement(self, labels):
        rng, choice = self.rng, self.rng.random()
        target = rng.choice(self.storage[-12:] if rng.random() < 0.5 else self.storage)
        if choice < 0.6:
            self.lines.append(f"assign {target} {self.value()}")
        elif choice < 0.7:
            self.lines.append(f"assign {target} {self.operand()}")
        elif choice < 0.78:
            kind = rng.choice(model.INTEGERS)
            self.lines.append(f"store {self.address()} {self.operand()} {kind}")
        elif choice < 0.81:
            address = self.hidden(f"address {target} uint8*")
            self.lines.append(f"store {address} {self.operand()} {self.types[target]}")
        elif choice < 0.98:
            self.lines.append(f"unless {self.value()} L{rng.randrange(labels)}")
        else:
            self.lines.append(f"jump L{rng.randrange(labels)}")

    def finish(self):
        labels = self.rng.randrange(1, 8)
        for label in range(labels):
            self.lines += [f"label L{label}", "unless fuel out"]
            self.lines.append(f"assign fuel {self.hidden('binary - fuel 1 int32')}")
            for _ in range(self.rng.randrange(9)):
                self.statement(labels)
        self.lines.append("label out")
        for name in self.rng.sample(self.storage, 4) + self.storage[-3:]:
            self.observe(name, self.types[name])
        self.lines.append(f"return {self.operand()}")
        return self.lines


def generate(seed):
    rng = random.Random(seed)
    signatures = [
        (rng.choice(TYPES), rng.choices(TYPES, k=rng.choice([0, 1, 2, 3, 12])))
        for _ in range(FUNCTIONS)
    ]
    globals_ = {f"g{i}": rng.choice(TYPES) for i in range(2)}
    lines = ["fn main int32", "format = string %ld~", "hash = ref hash"]
    for number, (_, params) in list(enumerate(signatures)) * 2:
        arguments = " ".join(str(rng.choice(EDGES)) for _ in params)
        lines.append(f"r{len(lines)} = call f{number} int64 {arguments}")
        lines.append(f"call printf int32 format r{len(lines) - 1}")
        lines.append("call printf int32 format hash")
    lines.append("return 0")
    for number in range(FUNCTIONS):
        lines += Body(rng, number, signatures, globals_).finish()
    lines += [f"global {name} {kind} {rng.choice(EDGES)}" for name, kind in globals_.items()]
    return "\n".join([*lines, "global hash int64 0", "variadic printf int32 uint8*"])


def printed(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(target, seed):
    script = generate(seed)
    Path("script").write_text(script)
    expected = model.output(script)
    for level in range(4):
        replay = ["./replay", "script", f"level={level}", *["whole"] * (seed % 2), "optimize"]
        if target == "arm64":
            printed(*replay, "arm64=program")
            outputs = [printed("qemu-aarch64", "./program")]
        elif level == seed % 4:
            outputs = [printed(*replay, "exe=program", "jit"), printed("./program")]
        elif level == (seed + 1) % 4:
            outputs = [printed(*replay, "ml", "jit").split("\n", 1)[1]]
        else:
            outputs = [printed(*replay, "jit")]
        assert outputs == [expected] * len(outputs), f"seed {seed}, level {level}"
    # Printing marks the IR as changed, so that emitting runs LLVM's verifier on it.
    printed("./replay", "script", "print", "x86-64=verified.o")


first, count = int(sys.argv[2]), int(sys.argv[3])
for each in range(first, first + count):
    check(sys.argv[1], each)
