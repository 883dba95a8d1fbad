"""Runs a script for replay.c by the rules in docs/api.md, on Python's unbounded integers.

A value is a pair of a type's name and a number. An integer literal has the type None.
"""

import math
import operator
import struct
from collections import defaultdict

INTEGERS = [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]] + ["bool"]
FLOATS = {"float32": "<f", "float64": "<d"}
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
RINGS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}


def bits(kind):
    if kind is None:
        return 0
    return 8 if kind == "bool" else 64 if "*" in kind else int(kind.lstrip("uintfloa"))


def unsigned(kind):
    return kind[0] in "ub" or "*" in kind


def wrap(number, width, as_unsigned):
    number %= 1 << width
    return number if as_unsigned or number < 1 << (width - 1) else number - (1 << width)


def to_float(number, kind):
    if kind == "float64":
        return float(number)
    if isinstance(number, int) and abs(number) >= 1 << 53:
        # A sticky bit keeps the way through a double from rounding twice.
        kept = abs(number) >> 12 << 12 | (4096 if number % 4096 else 0)
        number = math.copysign(kept, number)
    try:
        return struct.unpack("<f", struct.pack("<f", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


def convert(value, kind):
    source, number = value
    if kind in FLOATS:
        return to_float(number, kind)
    if source in FLOATS:
        limit = 2.0**64 if kind == "uint64" else 2.0**63
        number = int(number) if -(2.0**63) <= number < limit else -(2**63)
    return wrap(number, bits(kind), unsigned(kind))


def compare(op, a, b, kind):
    kinds = [a[0], b[0]]
    if floats := sorted(each for each in kinds if each in FLOATS):
        numbers = [convert(each, floats[-1]) for each in (a, b)]
    else:
        width = max(32, *map(bits, kinds)) if any(kinds) else 64
        voters = [each for each in kinds if bits(each) == width] if kind == "bool" else [kind]
        as_unsigned = any(map(unsigned, voters)) or op in ("==", "!=")
        if width == 32 and "uint32" in kinds and not as_unsigned:
            numbers = [number if own else number % 2**32 for own, number in (a, b)]
        else:
            numbers = [wrap(number, width, as_unsigned) for _, number in (a, b)]
    return int(getattr(operator, COMPARISONS[op])(*numbers))


def float_binary(op, x, y):
    if op == "%":
        return math.nan if y == 0 or math.isinf(x) else math.fmod(x, y)
    if op == "/":
        return x / y if y else x * math.copysign(math.inf, y)
    return getattr(operator, RINGS[op])(x, y)


def binary(op, a, b, kind):
    if op in COMPARISONS:
        return compare(op, a, b, kind)
    if op in ("&&", "||"):
        return int((all if op == "&&" else any)([a[1] != 0, b[1] != 0]))
    if kind in FLOATS:
        return float_binary(op, convert(a, kind), convert(b, kind))
    if op in RINGS:
        return getattr(operator, RINGS[op])(a[1], b[1])
    width = max(bits(kind), bits(a[0]), bits(b[0]) if op in "/%" else 0)
    x, y = (wrap(number, width, unsigned(kind)) for _, number in (a, b))
    if op in ("<<", ">>"):
        return x << b[1] % 64 if op == "<<" else x >> b[1] % 64
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return quotient if op == "/" else x - quotient * y


def unary(op, value, kind):
    if op == "!":
        return int(value[1] == 0)
    return -convert(value, kind) if op == "-" else ~value[1]


def result_type(words, kind):
    is_truth = words[0] in ("binary", "unary") and words[1] in [*COMPARISONS, "&&", "||", "!"]
    return "int64" if is_truth and kind in FLOATS else kind


class Machine:
    """All storage is in one memory, where each piece has an address that is never used again."""

    def __init__(self, script):
        self.memory, self.top, self.printed = defaultdict(int), 4096, []
        self.functions, self.globals = {}, {}
        body = []
        for line in script.splitlines():
            words = line.split()
            name, words = (words[0], words[2:]) if words[1:2] == ["="] else (None, words)
            if words[0] == "fn":
                body = []
                self.functions[words[1]] = (words[2], words[3:], body)
            elif words[0] == "global":
                self.globals[words[1]] = self.allocate(words[2], (None, int(words[3])))
            elif words[0] != "variadic":
                body.append((name, *words))

    def allocate(self, kind, first=None):
        self.top += 256
        if first:
            self.store(self.top, first, kind)
        return kind, self.top

    def store(self, address, value, kind):
        number = convert(value, kind)
        if kind in FLOATS:
            data = struct.pack(FLOATS[kind], number)
        else:
            data = (number % 2**64).to_bytes(8, "little")[: bits(kind) // 8]
        self.memory.update(enumerate(data, address))

    def load(self, address, kind):
        data = bytes(self.memory[address + i] for i in range(bits(kind) // 8))
        if kind in FLOATS:
            return struct.unpack(FLOATS[kind], data)[0]
        return int.from_bytes(data, "little", signed=not unsigned(kind))

    def call(self, function, arguments):
        if function == "printf":
            self.printed.append(f"{arguments[1][1]}\n")
            return "int32", 0
        result, params, body = self.functions[function]
        storage, values, labels = {}, {}, {}
        for at, (name, call, *rest) in enumerate(body):
            if call == "param":
                storage[name] = self.allocate(params[int(rest[0])], arguments[int(rest[0])])
            elif call in ("local", "ref"):
                storage[name] = self.allocate(rest[1]) if call == "local" else self.globals[rest[0]]
            elif call == "label":
                labels[rest[0]] = at
            elif call == "float":
                values[name] = (rest[1], to_float(float(rest[0]), rest[1]))
            elif name:
                kind = "uint8*" if call in ("string", "function") else rest[-1]
                kind = rest[1] if call == "call" else result_type([call, *rest], kind)
                values[name] = (kind, convert((None, 0), kind))

        def read(word):
            if word in storage:
                return storage[word][0], self.load(storage[word][1], storage[word][0])
            return values.get(word) or (None, int(word))

        at = 0
        while True:
            name, call, *rest = body[at]
            at, made = at + 1, None
            if call == "return":
                return result, convert(read(rest[0]), result)
            if call == "jump" or (call == "unless" and read(rest[0])[1] == 0):
                at = labels[rest[-1]]
            elif call == "assign":
                self.store(storage[rest[0]][1], read(rest[1]), storage[rest[0]][0])
            elif call == "store":
                self.store(read(rest[0])[1], read(rest[1]), rest[2])
            elif call == "binary":
                made = (None, binary(rest[0], read(rest[1]), read(rest[2]), rest[3]))
            elif call == "unary":
                made = (None, unary(rest[0], read(rest[1]), rest[2]))
            elif call == "cast":
                made = read(rest[0])
            elif call == "address":
                made = (None, storage[rest[0]][1])
            elif call == "load":
                made = (None, self.load(read(rest[0])[1], rest[1]))
            elif call == "call":
                made = self.call(rest[0], [read(word) for word in rest[2:]])
            if made and name:
                values[name] = (values[name][0], convert(made, values[name][0]))


def output(script):
    machine = Machine(script)
    machine.call("main", [])
    return "".join(machine.printed)
