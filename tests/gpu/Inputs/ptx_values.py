"""What PTX's arithmetic computes, as its manual describes it. Registers hold unsigned bit patterns.

`operation` takes an instruction's dotted words, and gives a function of its sources' bits.
"""

import ctypes
import math
import operator
import struct

libm = ctypes.CDLL("libm.so.6")
for name, count in dict(
    fma=3, sqrt=1, exp2=1, log2=1, sin=1, cos=1, tanh=1, fmin=2, fmax=2
).items():
    getattr(libm, name).restype = ctypes.c_double
    getattr(libm, name).argtypes = [ctypes.c_double] * count

FORMATS = {"f16": struct.Struct("<e"), "f32": struct.Struct("<f"), "f64": struct.Struct("<d")}
TYPES = {kind + size for kind in "usb" for size in ("8", "16", "32", "64")} | {*FORMATS, "pred"}


def width(kind):
    return 1 if kind == "pred" else int(kind[1:])


def decoder(kind):
    mask = (1 << width(kind)) - 1
    if kind in FORMATS:
        form = FORMATS[kind]
        return lambda bits: form.unpack((bits & mask).to_bytes(form.size, "little"))[0]
    sign = (mask + 1) // 2 if kind[0] == "s" else 0
    return lambda bits: ((bits & mask) ^ sign) - sign


def encoder(kind, words=()):
    mask = (1 << width(kind)) - 1
    if kind not in FORMATS:
        return lambda value: value & mask
    form, decode = FORMATS[kind], decoder(kind)
    mode = next((word for word in words if word in ("rz", "rm", "rp")), None)
    saturates = "sat" in words

    def encode(value):
        if saturates:
            value = min(value, 1.0) if value > 0 else 0.0
        try:
            bits = int.from_bytes(form.pack(value), "little")
        except OverflowError:
            bits = int.from_bytes(form.pack(math.copysign(math.inf, value)), "little")
        if mode and abs(decode(bits)) != abs(value) and value == value:
            outward = mode == ("rp" if value > 0 else "rm")
            bits += outward - (abs(decode(bits)) > abs(value))
        return bits

    return encode


def divide(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def quotient(a, b):
    return (abs(a) // abs(b)) * (1 if (a < 0) == (b < 0) else -1) if b else -1


def permute(a, b, control):
    source = (b << 32 | a).to_bytes(8, "little")
    picks = [control >> 4 * i & 15 for i in range(4)]
    chosen = [(source[pick & 7] >> 7) * 255 if pick & 8 else source[pick] for pick in picks]
    return int.from_bytes(bytes(chosen), "little")


FLOAT_OPERATIONS = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")},
    **{name: getattr(libm, name) for name in ("fma", "sqrt", "sin", "cos", "tanh")},
    "div": divide,
    "rcp": lambda a: divide(1.0, a),
    "rsqrt": lambda a: divide(1.0, libm.sqrt(a)),
    "ex2": libm.exp2,
    "lg2": libm.log2,
    "min": libm.fmin,
    "max": libm.fmax,
    "copysign": lambda sign, size: math.copysign(size, sign),
}
INTEGER_OPERATIONS = {
    **{name: getattr(operator, name) for name in ("add", "sub", "neg", "abs", "xor")},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "min": min,
    "max": max,
    "div": quotient,
    "rem": lambda a, b: a - quotient(a, b) * b,
    "popc": int.bit_count,
    "prmt": permute,
}
ORDERS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
ORDERS |= dict(lo=operator.lt, ls=operator.le, hi=operator.gt, hs=operator.ge)
ORDERS |= dict(num=lambda a, b: True, nan=lambda a, b: False)
TO_INTEGER = dict(rni=round, rzi=math.trunc, rmi=math.floor, rpi=math.ceil)


def comparison(words, kind):
    decode, unordered = decoder(kind), words[1].endswith("u") or words[1] == "nan"
    order = ORDERS[words[1].removesuffix("u")]

    def compare(a, b):
        a, b = decode(a), decode(b)
        return int(unordered if a != a or b != b else order(a, b))

    return compare


def conversion(words, to, source):
    decode, encode = decoder(source), encoder(to, words)
    whole = next((TO_INTEGER[word] for word in words if word in TO_INTEGER), None)
    low = -(1 << width(to) - 1) if to[0] == "s" else 0
    high = low + (1 << width(to)) - 1

    def convert(bits):
        value = decode(bits)
        if whole and math.isfinite(value):
            value = math.copysign(whole(value), value)
        if to in FORMATS:
            return encode(value)
        if source in FORMATS or "sat" in words:
            value = int(min(max(value, low), high)) if value == value else 0
        # A narrow result is extended to fill its register.
        return decoder(to)(encode(value))

    return convert


def product(words, kind):
    decode, bits = decoder(kind), width(kind)
    mask = (1 << (2 * bits if "wide" in words else bits)) - 1
    shift = bits if "hi" in words else 0
    return lambda a, b, c=0: ((decode(a) * decode(b) >> shift) + c) & mask


def bit_operation(words, kind):
    decode, bits = decoder(kind), width(kind)

    def funnel(low, high, by):
        by = by % 32 if "wrap" in words else min(by, 32)
        return (high << 32 | low) >> (32 - by if "l" in words else by)

    def extract(a, start, length):
        field = decode(a) >> start & (1 << length) - 1
        return field - (field >> length - 1 << length if kind[0] == "s" else 0)

    def insert(field, a, start, length):
        mask = (1 << length) - 1 << start
        return a & ~mask | field << start & mask

    return {
        "shl": lambda a, by: a << min(by, bits),
        "shr": lambda a, by: decode(a) >> min(by, bits),
        "shf": funnel,
        "bfe": extract,
        "bfi": insert,
        "clz": lambda a: bits - decode(a).bit_length(),
        "brev": lambda a: int(f"{decode(a):0{bits}b}"[::-1], 2),
        "selp": lambda a, b, condition: a if condition else b,
        "mov": lambda a: a,
    }[words[0]]


def operation(words):
    kinds = [word for word in words if word in TYPES]
    name, kind = words[0], kinds[-1]
    if "cc" in words or (name == "setp" and words[2] in ("and", "or", "xor")):
        raise NotImplementedError(".".join(words))
    if name == "setp":
        return comparison(words, kind)
    if name == "cvt":
        return conversion(words, *kinds)
    if name in ("mul", "mad") and kind not in FORMATS:
        return product(words, kind)
    function = (FLOAT_OPERATIONS if kind in FORMATS else INTEGER_OPERATIONS).get(name)
    if function:
        decode, encode = decoder(kind), encoder(kind, words)
        return lambda *sources: encode(function(*map(decode, sources)))
    function, mask = bit_operation(words, kind), (1 << width(kind)) - 1
    return lambda *sources: function(*sources) & mask
