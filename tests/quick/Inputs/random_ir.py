"""Random LLVM functions on all kinds of types, whose results are fully defined.

Each is `void f(ptr memory, ptr out)`. It reads and writes MEMORY bytes, and stores what it computed
in the slots of `out`.
"""

import random
import struct
from dataclasses import dataclass

MEMORY = 256
SLOT = 128
SLOTS = 64
FLOATS = {"float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}


@dataclass(frozen=True)
class Type:
    element: str
    lanes: int = 0

    def __str__(self):
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_float(self):
        return self.element in FLOATS

    @property
    def bits(self):
        return FLOATS.get(self.element) or int(self.element[1:])

    @property
    def suffix(self):
        name = f"f{self.bits}" if self.is_float else self.element
        return f"v{self.lanes}{name}" if self.lanes else name

    def of(self, element):
        return Type(element, self.lanes)


I1, I32, I64, DOUBLE = Type("i1"), Type("i32"), Type("i64"), Type("double")
COMMON = [Type(name) for name in ["i8", "i16", "i32", "i32", "i64", "i64", "float", "double"]]
ODD = [Type(f"i{bits}") for bits in [1, 5, 24, 33, 48, 63, 65, 96, 128, 128, 136, 200]]
ODD += [Type("x86_fp80"), Type("fp128")]
VECTORS = [
    Type(element, lanes)
    for element, counts in {
        "i1": [4, 8],
        "i8": [2, 4, 8, 16, 32],
        "i16": [4, 8, 16],
        "i32": [2, 3, 4, 8],
        "i64": [1, 2, 4],
        "float": [2, 3, 4, 8],
        "double": [2, 4],
    }.items()
    for lanes in counts
]
INT_TESTS = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]
FLOAT_TESTS = [sense + test for sense in "ou" for test in ["eq", "gt", "ge", "lt", "le", "ne"]]
FLOAT_TESTS += ["ord", "uno", "true", "false"]


def double_text(value):
    return f"0x{struct.unpack('Q', struct.pack('d', value))[0]:016X}"


class Function:
    def __init__(self, name, seed, declarations):
        self.random = random.Random(seed)
        self.declarations = declarations
        self.lines = [f"define void @{name}(ptr %memory, ptr %out) {{", "entry:"]
        self.block, self.names, self.slots, self.values = "entry", 0, 0, []
        kinds = self.random.choice([COMMON, COMMON, COMMON + ODD, ODD, VECTORS, VECTORS + COMMON])
        self.types = self.random.sample(kinds, 4)
        self.region(40, 2)
        self.observe_some(self.values, 24)
        self.lines += ["  ret void", "}"]

    def fresh(self):
        self.names += 1
        return f"n{self.names}"

    def add(self, text):
        name = "%" + self.fresh()
        self.lines.append(f"  {name} = {text}")
        return name

    def begin(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def intrinsic(self, name, result, *arguments):
        signature = ", ".join(str(kind) for kind, _ in arguments)
        self.declarations.add(f"declare {result} @llvm.{name}({signature})")
        listed = ", ".join(f"{kind} {value}" for kind, value in arguments)
        return self.add(f"call {result} @llvm.{name}({listed})")

    def number(self, kind, value):
        if not kind.is_float:
            text = str(value % (1 << kind.bits))
        elif kind.bits > 64:
            return self.add(f"fpext double {double_text(value)} to {kind}")
        else:
            text = double_text(value)
        return f"splat ({kind.element} {text})" if kind.lanes else text

    def constant(self, kind):
        pick = self.random.choice
        if kind.is_float:
            return self.number(kind, pick([0.0, -0.0, 1.0, -2.5, 2.0**63, 2.0**-126, float("inf")]))
        power = 1 << self.random.randrange(kind.bits)
        small, any_bits = self.random.randint(-20, 300), self.random.getrandbits(kind.bits)
        return self.number(kind, pick([0, 1, -1, power, -power, power - 1, small, small, any_bits]))

    def address(self):
        if self.random.random() < 0.7:
            return self.add(f"getelementptr i8, ptr %memory, i64 {self.random.randrange(16) * 4}")
        index = self.add(f"and i64 {self.get(I64, 0)}, 7")
        index = self.add(f"add i64 {index}, {self.random.randrange(3)}")
        element = self.random.choice(["i8", "i16", "i64", "[3 x i32]", "[3 x i8]"])
        return self.add(f"getelementptr {element}, ptr %memory, i64 {index}")

    def load(self, kind):
        if kind.is_float and (kind.bits > 64 or self.random.random() < 0.7):
            whole = kind.of(self.random.choice(["i8", "i64"]))
            return self.add(f"sitofp {whole} {self.load(whole)} to {kind}")
        if kind.bits % 8:
            whole = kind.of(f"i{kind.bits // 8 * 8 + 8}")
            return self.add(f"trunc {whole} {self.load(whole)} to {kind}")
        return self.plain(kind, self.add(f"load {kind}, ptr {self.address()}, align 1"))

    def get(self, kind, constants=0.2):
        known = [name for other, name in self.values if other == kind]
        if self.random.random() < constants:
            return self.constant(kind)
        if not known or self.random.random() < 0.15:
            return self.load(kind)
        return self.random.choice(known[-3:] if self.random.random() < 0.5 else known)

    def plain(self, kind, value):
        """The sign and payload of a NaN are not defined."""
        if not kind.is_float:
            return value
        is_nan = self.add(f"fcmp uno {kind} {value}, {value}")
        return self.choose(kind, is_nan, self.number(kind, 7.0), value)

    def choose(self, kind, truth, yes, no):
        return self.add(f"select {kind.of('i1')} {truth}, {kind} {yes}, {kind} {no}")

    def store(self, kind, value, address):
        if kind.bits % 8:
            whole = kind.of(f"i{kind.bits // 8 * 8 + 8}")
            kind, value = whole, self.add(f"zext {kind} {value} to {whole}")
        self.lines.append(f"  store {kind} {self.plain(kind, value)}, ptr {address}, align 1")

    def observe_some(self, values, count):
        for kind, value in self.random.sample(values, min(count, len(values))):
            self.slots += 1
            offset = self.slots % SLOTS * SLOT
            self.store(kind, value, self.add(f"getelementptr i8, ptr %out, i64 {offset}"))

    # ---- Operations: each gives a value of the type that it is asked for ----

    def arithmetic(self, kind):
        ops = ["add", "sub", "and", "or", "xor"] + ["mul"] * (kind.bits <= 128)
        op = self.random.choice(["fadd", "fsub", "fmul", "fdiv"] if kind.is_float else ops)
        return self.add(f"{op} {kind} {self.get(kind, 0.1)}, {self.get(kind, 0.3)}")

    def shift(self, kind):
        count = self.number(kind, self.random.randrange(kind.bits))
        if 1 < kind.bits <= 128 and self.random.random() < 0.4:
            count = self.add(f"urem {kind} {self.get(kind)}, {self.number(kind, kind.bits)}")
        op = self.random.choice(["shl", "lshr", "ashr"])
        return self.add(f"{op} {kind} {self.get(kind)}, {count}")

    def divide(self, kind):
        if not 1 < kind.bits <= 128:
            return self.arithmetic(kind)
        divisor = self.get(kind, 0.6)
        if divisor[0] == "%":
            above = self.add(f"add {kind} {divisor}, {self.number(kind, 1)}")
            risky = self.add(f"icmp ule {kind} {above}, {self.number(kind, 1)}")
            divisor = self.choose(kind, risky, self.number(kind, 3), divisor)
        elif divisor in (self.number(kind, 0), self.number(kind, -1)):
            divisor = self.number(kind, 7)
        op = self.random.choice(["udiv", "sdiv", "urem", "srem"])
        return self.add(f"{op} {kind} {self.get(kind, 0)}, {divisor}")

    def truth(self, lanes=0, like=None):
        kinds = [kind for kind in self.types + COMMON + VECTORS if kind.lanes == lanes][:4]
        kind = like or self.random.choice(kinds)
        roll, truths = self.random.random(), kind.of("i1")
        if roll < 0.2:
            op = self.random.choice(["and", "or", "xor"])
            return self.add(f"{op} {truths} {self.truth(lanes)}, {self.truth(lanes)}")
        if roll < 0.3 and kind.is_float and kind.bits != 80:
            classes = (I32, self.random.getrandbits(8) << 2 | self.random.choice([0, 3]))
            return self.intrinsic(
                f"is.fpclass.{kind.suffix}", truths, (kind, self.get(kind)), classes
            )
        if roll < 0.4 and not kind.is_float:
            value = self.random.choice([self.divide, self.arithmetic])(kind)
            return self.add(f"icmp eq {kind} {value}, {self.number(kind, 0)}")
        test = self.random.choice(FLOAT_TESTS if kind.is_float else INT_TESTS)
        op = "fcmp" if kind.is_float else "icmp"
        return self.add(f"{op} {test} {kind} {self.get(kind)}, {self.get(kind)}")

    def select(self, kind):
        if self.random.random() < 0.3:
            yes, no = self.get(kind), self.get(kind)
            return self.add(f"select i1 {self.truth()}, {kind} {yes}, {kind} {no}")
        truth = self.truth(kind.lanes, self.random.choice([kind, None]))
        if not kind.is_float and kind.bits > 1 and self.random.random() < 0.4:
            op = self.random.choice(["zext", "sext"])
            return self.add(f"{op} {kind.of('i1')} {truth} to {kind}")
        return self.choose(kind, truth, self.get(kind), self.get(kind))

    def convert(self, kind):
        sources = [
            other for other in self.types * 9 + COMMON + VECTORS if other.lanes == kind.lanes
        ]
        source = self.random.choice(sources)
        value, signed = self.get(source, 0.05), self.random.random() < 0.5
        if source.is_float == kind.is_float:
            if source == kind:
                return value
            wider = "fpext" if kind.is_float else "sext" if signed else "zext"
            narrower = "fptrunc" if kind.is_float else "trunc"
            op = wider if kind.bits > source.bits else narrower
        elif max(kind.bits, source.bits) > 128 or kind.bits == 1:
            return self.load(kind)
        elif kind.is_float:
            op = "sitofp" if signed else "uitofp"
        else:
            op, top = "fptosi" if signed else "fptoui", 2.0 ** min(kind.bits - signed, 127)
            for test, limit in [("olt", top), ("oge", -top * signed)]:
                fits = self.add(f"fcmp {test} {source} {value}, {self.number(source, limit)}")
                value = self.choose(source, fits, value, self.number(source, 0.5))
        return self.add(f"{op} {source} {value} to {kind}")

    def reinterpret(self, kind):
        size = kind.bits * max(kind.lanes, 1)
        alike = [t for t in COMMON + ODD + VECTORS if t.bits * max(t.lanes, 1) == size]
        source = self.random.choice(alike)
        value = self.plain(source, self.get(source))
        return self.plain(kind, self.add(f"bitcast {source} {value} to {kind}"))

    def integer_intrinsic(self, kind):
        if not 2 < kind.bits <= 64:
            return self.arithmetic(kind)
        counts = {"ctpop": 1, "bitreverse": 1, "ctlz": 1, "cttz": 1, "abs": 1, "fshl": 3, "fshr": 3}
        counts |= {sign + op: 2 for sign in "su" for op in ["max", "min", "add.sat", "sub.sat"]}
        counts |= {"bswap": 1} if kind.bits % 16 == 0 else {}
        if not kind.lanes:
            counts |= {f"{s}{op}.with.overflow": 2 for s in "su" for op in ["add", "sub", "mul"]}
        name = self.random.choice(list(counts))
        arguments = [(kind, self.get(kind)) for _ in range(counts[name])]
        if counts[name] == 3 and self.random.random() < 0.5:
            arguments[1] = arguments[0]
        arguments += [(I1, "false")] * (name in ("ctlz", "cttz", "abs"))
        if "overflow" not in name:
            return self.intrinsic(f"{name}.{kind.suffix}", kind, *arguments)
        pair = f"{{{kind}, i1}}"
        both = self.intrinsic(f"{name}.{kind.suffix}", pair, *arguments)
        self.observe_some([(I1, self.add(f"extractvalue {pair} {both}, 1"))], 1)
        return self.add(f"extractvalue {pair} {both}, 0")

    def float_intrinsic(self, kind):
        name = self.random.choice(["fneg", "fabs", "copysign", "sqrt", "floor", "minnum", "maxnum"])
        if self.random.random() < 0.2:
            values = [self.get(kind) for _ in range(3)]
            for i in self.random.sample(range(3), self.random.randrange(3)):
                values[i] = self.add(f"fneg {kind} {values[i]}")
            return self.intrinsic(f"fmuladd.{kind.suffix}", kind, *[(kind, v) for v in values])
        if name == "fneg" or (kind.bits == 128 and name not in ("fabs", "copysign")):
            return self.add(f"fneg {kind} {self.get(kind)}")
        values = [self.get(kind)]
        if name == "copysign":
            values.append(self.plain(kind, self.get(kind)))
        elif "num" in name:
            zero = self.number(kind, 0.0)  # Which zero is the lesser is not defined.
            values = [self.add(f"fadd {kind} {self.get(kind)}, {zero}") for _ in range(2)]
        return self.intrinsic(f"{name}.{kind.suffix}", kind, *[(kind, value) for value in values])

    def lane_number(self, kind):
        if self.random.random() < 0.8:
            return self.random.randrange(kind.lanes)
        return self.add(f"urem i32 {self.get(I32)}, {kind.lanes}")

    def move_lanes(self, kind):
        scalar = Type(kind.element)
        sources = [other for other in self.types * 5 + VECTORS if other.element == kind.element]
        source = self.random.choice([other for other in sources if other.lanes] or [None])
        if not source:
            return self.get(kind)
        if not kind.lanes and not kind.is_float and self.random.random() < 0.3:
            op = self.random.choice(["add", "xor", "umax", "smin"])
            return self.intrinsic(
                f"vector.reduce.{op}.{source.suffix}", kind, (source, self.get(source))
            )
        if not kind.lanes:
            return self.add(
                f"extractelement {source} {self.get(source)}, i32 {self.lane_number(source)}"
            )
        if self.random.random() < 0.4:
            vector, lane = self.get(kind), self.lane_number(kind)
            return self.add(
                f"insertelement {kind} {vector}, {scalar} {self.get(scalar)}, i32 {lane}"
            )
        count, start = source.lanes, self.random.choice([0, 0, 1, source.lanes // 2])
        pattern = self.random.choice(
            [
                lambda i: self.random.randrange(2 * count),
                lambda i: self.random.randrange(count),
                lambda i: i // 4 * 4 * (start > 0) + self.random.randrange(4),
                lambda i: start,
                lambda i: start + i,
                lambda i: start + i // 2 + i % 2 * count,
            ]
        )
        mask = ", ".join(f"i32 {pattern(i) % (2 * count)}" for i in range(kind.lanes))
        inputs = f"{source} {self.get(source)}, {source} {self.get(source)}"
        return self.add(f"shufflevector {inputs}, {kind.of('i32')} <{mask}>")

    def call(self, kind):
        """The callee is gcc's, and overwrites every register that it may."""
        result = self.add(f"call i64 @clobber(i64 {self.get(I64)})")
        self.values.append((I64, result))
        return self.get(kind)

    def update(self, kind):
        if kind.is_float or kind.bits % 8:
            return self.get(kind)
        address, op = self.address(), self.random.choice(["add", "sub", "xor", "and", "or"])
        other = self.get(kind)
        old = self.add(f"load {kind}, ptr {address}, align 1")
        if self.random.random() < 0.3:
            self.store(kind, other, self.address())
        self.store(kind, self.add(f"{op} {kind} {old}, {other}"), address)
        return self.random.choice([old, other, other])

    # ---- Control flow ----

    def arms(self, size, depth):
        join, carried = self.fresh(), self.random.choices(self.types, k=3)
        labels = [self.fresh() for _ in range(self.random.choice([2, 2, 3, 7]))]
        incoming, outer = [], self.values
        if len(labels) == 2:
            if self.random.random() < 0.5:
                labels[1] = join
                incoming.append(([self.get(kind) for kind in carried], self.block))
            self.lines.append(f"  br i1 {self.truth()}, label %{labels[0]}, label %{labels[1]}")
        else:
            kind = Type(self.random.choice(["i5", "i8", "i32", "i33", "i64"]))
            base, step = self.random.choice([0, -3, 1 << 31]), self.random.choice([1, 1, 1001])
            value = self.add(f"and {kind} {self.get(kind, 0)}, 15")
            value = self.add(f"mul {kind} {value}, {self.number(kind, step)}")
            value = self.add(f"add {kind} {value}, {self.number(kind, base)}")
            cases = " ".join(
                f"{kind} {self.number(kind, base + i * step)}, label %{label}"
                for i, label in zip(self.random.sample(range(16), 6), labels[1:], strict=False)
            )
            self.lines.append(f"  switch {kind} {value}, label %{labels[0]} [{cases}]")
        for label in (label for label in labels if label != join):
            self.begin(label)
            self.values = list(outer)
            self.region(size // len(labels), depth)
            incoming.append(([self.get(kind) for kind in carried], self.block))
            self.lines.append(f"  br label %{join}")
        self.begin(join)
        self.values = outer
        for i, kind in enumerate(carried):
            listed = ", ".join(f"[{values[i]}, %{block}]" for values, block in incoming)
            self.values.append((kind, self.add(f"phi {kind} {listed}")))

    def loop(self, size, depth):
        carried = self.random.choices(self.types, k=self.random.choice([2, 5, 16]))
        initial = ["0", *(self.get(kind) for kind in carried)]
        head, after, before = self.fresh(), self.fresh(), self.block
        self.lines.append(f"  br label %{head}")
        self.begin(head)
        first, phis = len(self.lines), [(kind, self.add("")) for kind in [I32, *carried]]
        self.values += phis
        self.region(size, depth)
        following = [self.add(f"add i32 {phis[0][1]}, 1"), *(self.get(kind) for kind in carried)]
        again = self.add(f"icmp ult i32 {following[0]}, 3")
        for i, (kind, _) in enumerate(phis):
            self.lines[first + i] += (
                f"phi {kind} [{initial[i]}, %{before}], [{following[i]}, %{self.block}]"
            )
        self.lines.append(f"  br i1 {again}, label %{head}, label %{after}")
        self.begin(after)

    def region(self, size, depth):
        shared = [self.arithmetic] * 3 + [self.select, self.convert, self.convert]
        shared += [self.reinterpret, self.move_lanes]
        for_integers = [*shared, self.shift, self.divide, self.integer_intrinsic, self.update]
        for _ in range(size):
            kind, roll = self.random.choice(self.types), self.random.random()
            if roll < 0.06 and depth:
                self.random.choice([self.arms, self.loop])(size // 3, depth - 1)
                continue
            ways = [*shared, self.float_intrinsic] if kind.is_float else for_integers
            value = (self.call if roll > 0.95 else self.random.choice(ways))(kind)
            self.values.append((kind, value))
            self.observe_some(self.values[-1:], self.random.random() < 0.3)


def module(seeds):
    declarations = {"declare i64 @clobber(i64)"}
    lines = [line for seed in seeds for line in Function(f"f{seed}", seed, declarations).lines]
    table = ", ".join([*(f"ptr @f{seed}" for seed in seeds), "ptr null"])
    lines.append(f"@functions = global [{len(seeds) + 1} x ptr] [{table}]")
    return "\n".join([*lines, *sorted(declarations), ""])
