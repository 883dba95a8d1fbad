"""Seeded random functions of two integers, with branches, memory, vectors and floats."""

import random

BINARY = [
    "add",
    "sub",
    "mul",
    "and",
    "or",
    "xor",
    "shl",
    "lshr",
    "ashr",
    "udiv",
    "sdiv",
    "urem",
    "srem",
]
FLAGS = {"add": "nuw nsw", "sub": "nuw nsw", "mul": "nuw nsw", "shl": "nuw nsw", "or": "disjoint"}
FLAGS |= dict.fromkeys(["lshr", "ashr", "udiv", "sdiv"], "exact")
PAIRWISE = ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
FLOAT_PREDICATES = ["oeq", "one", "olt", "ole", "ogt", "ueq", "une", "ult", "uge", "ord", "uno"]


class Program:
    """With `defined`, no input makes it poison or undefined, so it can be run natively."""

    def __init__(self, seed, width, size, defined):
        self.random = random.Random(seed)
        self.width, self.type, self.defined = width, f"i{width}", defined
        self.values, self.lines = ["%a", "%b"], []
        steps = [self.binary] * 5 + [self.intrinsic, self.cast, self.select, self.branch]
        steps += [self.memory, self.vector] + [self.real] * defined
        for _ in range(size):
            self.values.append(self.random.choice(steps)())
        result = self.values[-1]
        for value in self.values[2:-1] if defined else []:
            result = self.emit(
                f"add {self.type} {self.emit(f'mul {self.type} {result}, 3')}, {value}"
            )
        self.lines.append(f"ret {self.type} {result}")

    def text(self, name):
        head = f"define {self.type} @{name}({self.type} noundef %a, {self.type} noundef %b) {{\n"
        return head + "%m = alloca [32 x i8], align 16\n" + "\n".join(self.lines) + "\n}\n"

    def number(self):
        bits = self.random.getrandbits(self.width)
        power = 1 << self.random.randrange(self.width)
        choices = [0, 1, 2, 3, -1, bits, power, power - 1, 1 << (self.width - 1)]
        return self.random.choice(choices) % (1 << self.width)

    def emit(self, line):
        self.lines.append(f"%v{len(self.lines)} = {line}")
        return f"%v{len(self.lines) - 1}"

    def value(self):
        return self.random.choice(self.values[-4:])

    def operand(self):
        return self.value() if self.random.random() < 0.6 else self.number()

    def test(self):
        predicate = self.random.choice(PREDICATES)
        return self.emit(f"icmp {predicate} {self.type} {self.value()}, {self.operand()}")

    def binary(self):
        op, right = self.random.choice(BINARY), self.operand()
        flag = "" if self.defined else self.random.choice(["", *FLAGS.get(op, "").split()])
        if self.defined and op in ("shl", "lshr", "ashr"):
            right = self.emit(f"urem {self.type} {right}, {self.width}")
        elif self.defined and op[1:] in ("div", "rem"):
            right = self.emit(f"or {self.type} {self.emit(f'shl {self.type} {right}, 2')}, 2")
        return self.emit(f"{op} {flag} {self.type} {self.value()}, {right}")

    def intrinsic(self):
        x, y, z = (f"{self.type} {self.operand()}" for _ in range(3))
        poison = "i1 false" if self.defined else self.random.choice(["i1 false", "i1 true"])
        wraps = [
            f"{name}.with.overflow" for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"]
        ]
        calls = [(name, f"{x}, {y}") for name in PAIRWISE + wraps]
        calls += [(name, f"{x}, {poison}") for name in ("ctlz", "cttz", "abs")]
        calls += [("ctpop", x), ("bitreverse", x), ("fshl", f"{x}, {y}, {z}")]
        name, given = self.random.choice([*calls, ("fshr", f"{x}, {y}, {z}")])
        if name not in wraps:
            return self.emit(f"call {self.type} @llvm.{name}.{self.type}({given})")
        pair = f"{{{self.type}, i1}}"
        both = self.emit(f"call {pair} @llvm.{name}.{self.type}({given})")
        return self.emit(f"sext i1 {self.emit(f'extractvalue {pair} {both}, 1')} to {self.type}")

    def cast(self):
        narrow = f"i{self.random.randrange(1, self.width)}"
        flag = "" if self.defined else self.random.choice(["", "nuw", "nsw"])
        low = self.emit(f"trunc {flag} {self.type} {self.value()} to {narrow}")
        return self.emit(f"{self.random.choice(['zext', 'sext'])} {narrow} {low} to {self.type}")

    def select(self):
        arms = f"{self.type} {self.operand()}, {self.type} {self.operand()}"
        return self.emit(f"select i1 {self.test()}, {arms}")

    def branch(self):
        test, label = self.test(), f"b{len(self.lines)}"
        self.lines += [f"br i1 {test}, label %{label}t, label %{label}f", f"{label}t:"]
        then = self.binary()
        self.lines += [f"br label %{label}", f"{label}f:", f"br label %{label}", f"{label}:"]
        return self.emit(f"phi {self.type} [{then}, %{label}t], [{self.operand()}, %{label}f]")

    def memory(self):
        self.lines.append("call void @llvm.memset.p0.i64(ptr %m, i8 90, i64 32, i1 false)")
        places = []
        for _ in range(3):
            offset = self.emit(f"and {self.type} {self.operand()}, 7")
            places.append(self.emit(f"getelementptr i8, ptr %m, {self.type} {offset}"))
        self.lines += [f"store {self.type} {self.value()}, ptr {at}, align 1" for at in places[:2]]
        return self.emit(f"load {self.type}, ptr {places[2]}, align 1")

    def vector(self):
        lanes = f"<4 x i{self.width // 4}>"
        x, y = (self.emit(f"bitcast {self.type} {self.value()} to {lanes}") for _ in range(2))
        mask = ", ".join(f"i32 {self.random.randrange(8)}" for _ in range(4))
        mixed = self.emit(f"shufflevector {lanes} {x}, {lanes} {y}, <4 x i32> <{mask}>")
        total = self.emit(f"{self.random.choice(BINARY[:6])} {lanes} {mixed}, {x}")
        return self.emit(f"bitcast {lanes} {total} to {self.type}")

    def real(self):
        kind, suffix = self.random.choice([("float", "f32"), ("double", "f64")])
        casts = [self.random.choice(["sitofp", "uitofp"]) for _ in range(2)]
        x, y = (self.emit(f"{cast} {self.type} {self.value()} to {kind}") for cast in casts)
        z = self.emit(f"{self.random.choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {kind} {x}, {y}")
        name = self.random.choice(["sqrt", "floor", "ceil", "round", "rint", "fabs"])
        z = self.emit(f"call {kind} @llvm.{name}.{suffix}({kind} {z})")
        test = self.emit(f"fcmp {self.random.choice(FLOAT_PREDICATES)} {kind} {z}, {x}")
        name = self.random.choice(["fptosi", "fptoui"])
        whole = self.emit(f"call {self.type} @llvm.{name}.sat.{self.type}.{suffix}({kind} {z})")
        return self.emit(f"add {self.type} {whole}, {self.emit(f'zext i1 {test} to {self.type}')}")
