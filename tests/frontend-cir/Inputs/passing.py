"""passing.py SEED: writes passing.cir and passing.c, which hand each other random records.

Each side takes values apart in memory, so a mistake cannot cancel out on the way back.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

from prelude import C_NAMES, module

rng = random.Random(int(sys.argv[1]))
cir, c, aliases, layouts = [], [], [], []


@dataclass
class Type:
    cir: str
    c: str
    size: int
    align: int
    leaves: list  # of (path, bytes that count)
    is_promoted: bool = False


def scalar(cir_name, c_name, size, align=None, used=None, is_promoted=False):
    name = f"T{len(c)}"
    c.append(f"typedef {c_name} {name};")
    return Type(cir_name, name, size, align or size, [("", used or size)], is_promoted)


def plain(name, size, **rest):
    return scalar(name, C_NAMES[name], size, **rest)


FLOAT, DOUBLE = plain("!cir.float", 4, is_promoted=True), plain("!cir.double", 8)
COMMON = [FLOAT, FLOAT, DOUBLE, plain("!s32i", 4), plain("!s64i", 8)]
COMMON += [plain("!s8i", 1, is_promoted=True), plain("!u16i", 2, is_promoted=True)]
COMMON += [scalar("!cir.ptr<!void>", "void *", 8)]
RARE = [
    plain("!s128i", 16),
    plain("!cir.long_double<!cir.f80>", 16, used=10),
    scalar("!cir.f128", "__float128", 16),
    scalar("!cir.complex<!cir.float>", "_Complex float", 8, 4),
    scalar("!cir.complex<!cir.double>", "_Complex double", 16, 8),
    scalar("!cir.complex<!s16i>", "_Complex short", 4, 2),
    scalar("!cir.complex<!cir.long_double<!cir.f80>>", "_Complex long double", 32, 16, used=10),
    scalar("!cir.vector<4 x !cir.float>", "float __attribute__((vector_size(16)))", 16),
    scalar("!cir.vector<2 x !s32i>", "int __attribute__((vector_size(8)))", 8),
    scalar("!cir.vector<4 x !s8i>", "char __attribute__((vector_size(4)))", 4),
]


def round_up(size, align):
    return -(-size // align) * align


def array(element, count):
    name = f"T{len(c)}"
    c.append(f"typedef {element.c} {name}[{count}];")
    leaves = [(f"[{i}]{path}", used) for i in range(count) for path, used in element.leaves]
    text = f"!cir.array<{element.cir} x {count}>"
    return Type(text, name, element.size * count, element.align, leaves)


def member(depth):
    if depth and rng.random() < 0.2:
        return record(depth - 1)
    chosen = rng.choice(RARE if rng.random() < 0.12 else COMMON)
    return array(chosen, rng.randint(1, 3)) if rng.random() < 0.15 else chosen


def record(depth):
    members = [member(depth) for _ in range(rng.randint(1, 3))]
    name = f"T{len(c)}"
    kind = rng.choice(["struct"] * 5 + ["union", "union", "packed", "aligned"])
    align = 1 if kind == "packed" else max(part.align for part in members)
    parts, end = ", ".join(part.cir for part in members), 0
    for part in members:
        start = 0 if kind == "union" else end if kind == "packed" else round_up(end, part.align)
        end = max(end, start + part.size)
    size, attribute = round_up(end, align), ""
    text = f'!cir.struct<"{name}" {{{parts}}}>'
    if kind == "union":
        widest = max(members, key=lambda part: (part.align, part.size))
        padding = f", padding = {{!cir.array<!u8i x {size - widest.size}>}}"
        text = f'!cir.union<"{name}" {{{parts}}}{padding if size > widest.size else ""}>'
    elif kind == "packed":
        attribute, text = "__attribute__((packed))", text.replace(" {", " packed {", 1)
    elif kind == "aligned" and depth == 2 and size % 16:
        attribute, align, size = "__attribute__((aligned(16)))", 16, round_up(end, 16)
        text = f'!cir.struct<"{name}" padded {{{parts}, !cir.array<!u8i x {size - end}>}}>'
    fields = "".join(f"{part.c} m{i}; " for i, part in enumerate(members))
    c.append(f"typedef {'union' if kind == 'union' else 'struct'} {attribute} {{{fields}}} {name};")
    aliases.append(f"!rec_{name} = {text}")
    layouts.append(
        f"{name} = #cir.record_layout<arg_passing_kind = can_pass_in_regs, record_align = {align}>"
    )
    leaves = [(f".m{i}{path}", n) for i, part in enumerate(members) for path, n in part.leaves]
    if kind == "union":
        # Copying one member may change the others, as it does for a float that is no number.
        leaves = [leaf for leaf in leaves if leaf[0].startswith(".m0")]
    return Type(f"!rec_{name}", name, size, align, leaves)


def value_type():
    return record(2) if rng.random() < 0.6 else rng.choice(COMMON + RARE)


def same(kind, left, right, what):
    return "".join(
        f'check(&{left}{path}, &{right}{path}, {used}, "{what}");' for path, used in kind.leaves
    )


def write_case(n, variadic):
    """receive stores its arguments and returns a global; send does the reverse, through C."""
    result = value_type()
    parameters = [value_type() for _ in range(rng.randint(1, 9))]
    if variadic:
        parameters = [COMMON[3]] + [kind for kind in parameters if not kind.is_promoted]
    fixed = parameters[:1] if variadic else parameters
    dots = ", ..." if variadic else ""
    everything = list(enumerate([*parameters, result]))
    last = len(parameters)
    for i, kind in everything:
        for side in "in", "out":
            c.append(f"{kind.c} {side}{n}_{i};")
            cir.append(f'cir.global "private" external @{side}{n}_{i} : {kind.cir}')

    def load(i, kind):
        cir.append(f"%i{i} = cir.get_global @in{n}_{i} : !cir.ptr<{kind.cir}>")
        cir.append(f"%v{i} = cir.load %i{i} : !cir.ptr<{kind.cir}>, {kind.cir}")

    def store(i, kind):
        cir.append(f"%o{i} = cir.get_global @out{n}_{i} : !cir.ptr<{kind.cir}>")
        cir.append(f"cir.store %v{i}, %o{i} : {kind.cir}, !cir.ptr<{kind.cir}>")

    named = ", ".join(f"%v{i}: {kind.cir}" for i, kind in enumerate(fixed))
    cir.append(f"cir.func @receive{n}({named}{dots}) -> {result.cir} {{")
    if variadic:
        cir.append('%list = cir.alloca "list" align(16) : !cir.ptr<!cir.array<!u64i x 3>>')
        cir.append("cir.va_start %list : !cir.ptr<!cir.array<!u64i x 3>>")
    for i, kind in enumerate(parameters):
        if i >= len(fixed):
            cir.append(
                f"%v{i} = cir.va_arg %list : (!cir.ptr<!cir.array<!u64i x 3>>) -> {kind.cir}"
            )
        store(i, kind)
    load(last, result)
    cir.append(f"cir.return %v{last} : {result.cir}\n}}")

    types = ", ".join(kind.cir for kind in fixed)
    cir.append(f"cir.func private @sink{n}({types}{dots}) -> {result.cir}\ncir.func @send{n}() {{")
    for i, kind in enumerate(parameters):
        load(i, kind)
    values = ", ".join(f"%v{i}" for i in range(last))
    types = ", ".join(kind.cir for kind in parameters)
    cir.append(f"%v{last} = cir.call @sink{n}({values}) : ({types}) -> {result.cir}")
    store(last, result)
    cir.append("cir.return\n}")

    declared = ", ".join(f"{kind.c} v{i}" for i, kind in enumerate(fixed)) + dots
    c.append(f"{result.c} receive{n}({declared}); void send{n}(void);")
    c.append(f"{result.c} sink{n}({declared}) {{")
    if variadic:
        c.append("va_list list; va_start(list, v0);")
    for i, kind in enumerate(parameters):
        c.append(f"out{n}_{i} = " + (f"v{i};" if i < len(fixed) else f"va_arg(list, {kind.c});"))
    c.append(f"return in{n}_{last}; }}\nstatic void case{n}(void) {{")
    arguments = ", ".join(f"in{n}_{i}" for i in range(last))
    for what, call in (
        ("receive", f"out{n}_{last} = receive{n}({arguments})"),
        ("send", f"send{n}()"),
    ):
        c.extend(f"fill(&in{n}_{i}, sizeof in{n}_{i});" for i, _ in everything)
        c.append(f"{call};")
        c.extend(
            same(kind, f"in{n}_{i}", f"out{n}_{i}", f"{what}{n} {i}") for i, kind in everything
        )
    c.append("}")


CASES = 120
for case in range(CASES):
    write_case(case, variadic=case % 3 == 0)

Path("passing.cir").write_text(
    module(cir, aliases=aliases, attributes=f", cir.record_layouts = {{{', '.join(layouts)}}}")
)
Path("passing.c").write_text(
    """#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int wrong;
/* Any of these bytes make a valid long double. */
static void fill(void *at, size_t size) {
    while (size--) ((unsigned char *)at)[size] = 0x80 + rand() % 0x70;
}
static void check(const void *a, const void *b, size_t size, const char *what) {
    if (memcmp(a, b, size)) wrong += puts(what) >= 0;
}
"""
    + "\n".join(c)
    + f"\nint main(void) {{ {''.join(f'case{n}();' for n in range(CASES))}"
    + f'printf("{CASES} signatures, %d wrong\\n", wrong); }}\n'
)
