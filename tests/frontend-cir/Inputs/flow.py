"""flow.py SEED: writes the same random functions as flow.cir and flow.cpp, and their driver.cpp.

They mix branches, loops, switches and gotos with destructors and exceptions, and print their path.
"""

import itertools
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from prelude import module

rng = random.Random(int(sys.argv[1]))
numbers = itertools.count(1)
cir, cpp = [], []
TYPES = {"int": "_ZTIi", "long": "_ZTIl", "char": "_ZTIc"}


@dataclass(frozen=True)
class Place:
    depth: int = 5
    can_break: bool = False
    can_continue: bool = False
    in_catch: bool = False
    labels: tuple = ()


def both(cir_text, cpp_text):
    cir.append(cir_text)
    cpp.append(cpp_text)


def constant(number):
    name = f"%c{next(numbers)}"
    cir.append(f"{name} = cir.const #cir.int<{number}> : !s32i")
    return name


def call(function, number, suffix=""):
    cir.append(f"cir.call @{function}({constant(number)}){suffix} : (!s32i) -> ()")


def coin():
    name = f"%b{next(numbers)}"
    cir.append(f"{name} = cir.call @coin() nothrow : () -> !cir.bool")
    return name


def block(place, **changes):
    inner = replace(place, depth=place.depth - 1, **changes)
    for _ in range(rng.randint(1, 3)):
        rng.choice(STATEMENTS if inner.depth > 0 else [trace, leave])(inner)
    cir.append("cir.yield")


def trace(_):
    function, number = rng.choice(["note", "note", "risk"]), next(numbers)
    call(function, number)
    cpp.append(f"{function}({number});")


def leave(place):
    ways = ["return"] + ["break"] * place.can_break + ["continue"] * place.can_continue
    way = rng.choice(ways + ["throw"] * place.in_catch + list(place.labels))
    both(f"cir.if {coin()} {{", "if (coin())")
    if way == "return":
        number = next(numbers)
        both(f"cir.return {constant(number)} : !s32i", f"return {number};")
    elif way == "throw":
        both("cir.throw\ncir.unreachable", "throw;")
    elif way in ways:
        both(f"cir.{way}", f"{way};")
    else:
        both(f'cir.goto "{way}"', f"goto {way};")
    cir.append("}")


def branch(place):
    both(f"cir.if {coin()} {{", "if (coin()) {")
    block(place)
    if rng.random() < 0.5:
        both("} else {", "} else {")
        block(place)
    both("}", "}")


def loop(place):
    kind, number = rng.choice(["while", "for", "do", "guarded"]), next(numbers)
    heads = {
        "while": ("cir.while {", "} do {", "while (coin()) {"),
        "for": ("cir.for : cond {", "} body {", f"for (; coin(); risk({number})) {{"),
        "guarded": ("cir.while {", "} do {", f"while (Test test{{coin(), {number}}}) {{"),
    }
    if kind == "do":
        both("cir.do {", "do {")
    else:
        cir.append(heads[kind][0])
        both(f"cir.condition({coin()})\n{heads[kind][1]}", heads[kind][2])
    block(place, can_break=True, can_continue=True)
    if kind == "do":
        cir.append("} while {")
        both(f"cir.condition({coin()})\n}}", "} while (coin());")
        return
    if kind != "while":
        cir.append("} step {" if kind == "for" else "} cleanup all {")
        call("risk" if kind == "for" else "note", number)
        cir.append("cir.yield")
    both("}", "}")


def switch(place):
    value = f"%d{next(numbers)}"
    cir.append(f"{value} = cir.call @die() nothrow : () -> !s32i")
    both(f"cir.switch({value} : !s32i) {{", "switch (die()) {")
    cases = [
        ("equal", [0], "case 0:"),
        ("anyof", [1, 5], "case 1: case 5:"),
        ("range", [2, 3], "case 2 ... 3:"),
        ("default", [], "default:"),
    ]
    for kind, values, label in rng.sample(cases, rng.randint(1, 4)):
        listed = ", ".join(f"#cir.int<{number}> : !s32i" for number in values)
        both(f"cir.case({kind}, [{listed}]) {{", f"{label} {{")
        block(place, can_break=True)
        both("}", "}")
    both("cir.yield\n}", "}")


def guard(place):
    number, kind = next(numbers), rng.choice(["all", "all", "normal", "eh"])
    both("cir.cleanup.scope {", f"{{ Guard guard({number}, {kind});")
    block(place)
    cir.append(f"}} cleanup {kind} {{")
    call("note", number)
    both("cir.yield\n}", "}")


def attempt(place):
    both("cir.try {", "try {")
    block(place)
    caught = rng.sample(sorted(TYPES), rng.randint(0, 2))
    for name in caught + (["..."] if not caught or rng.random() < 0.3 else [None]):
        n = next(numbers)
        argument = f"(%t{n}: !cir.eh_token) {{"
        if not name:
            cir.append(f"}} unwind {argument}\ncir.resume %t{n} : !cir.eh_token")
            break
        which = (
            f"[type #cir.global_view<@{TYPES[name]}> : !cir.ptr<!u8i>]" if name in TYPES else "all"
        )
        both(f"}} catch {which} {argument}", f"}} catch ({name}) {{")
        cir.append(
            f"%k{n}, %e{n} = cir.begin_catch %t{n} : !cir.eh_token"
            " -> (!cir.catch_token, !cir.ptr<!void>)\ncir.cleanup.scope {"
        )
        block(place, in_catch=True)
        cir.append(f"}} cleanup all {{\ncir.end_catch %k{n} : !cir.catch_token\n}}\ncir.yield")
    both("}", "}")


def labelled(place):
    before, after = f"l{next(numbers)}", f"l{next(numbers)}"
    both(f'cir.scope {{\ncir.br ^a\n^a:\ncir.label "{before}"\ncir.scope {{', f"{before}: {{")
    block(place, labels=(*place.labels, before, after))
    both(f'}}\ncir.br ^b\n^b:\ncir.label "{after}"\ncir.yield\n}}', f"}} {after}:;")


STATEMENTS = [trace, trace, leave, branch, loop, switch, guard, guard, attempt, attempt, labelled]
FUNCTIONS = 40

cir += [
    f'cir.global "private" constant external @{name} : !cir.ptr<!u8i>' for name in TYPES.values()
]
cir += ["cir.func private @coin() -> !cir.bool", "cir.func private @die() -> !s32i"]
cir += ["cir.func private @note(!s32i)", "cir.func private @risk(!s32i)"]
for index in range(FUNCTIONS):
    both(f"cir.func @f{index}() -> !s32i {{\ncir.scope {{", f'extern "C" int f{index}() {{')
    block(Place())
    cir.append("}")
    both(f"cir.return {constant(0)} : !s32i\n}}", "return 0; }")

Path("flow.cir").write_text(module(cir, "cxx"))
Path("flow.cpp").write_text(
    """extern "C" { bool coin(); int die(), in_flight(); void note(int), risk(int); }
enum Kind { all, normal, eh };
struct Guard {
    int number, before = in_flight();
    Kind kind;
    Guard(int number, Kind kind) : number(number), kind(kind) {}
    ~Guard() { if (kind == all || (kind == eh) == (in_flight() > before)) note(number); }
};
struct Test {
    bool truth;
    int number;
    explicit operator bool() { return truth; }
    ~Test() { note(number); }
};
"""
    + "\n".join(cpp)
)
NAMES = [f"f{index}" for index in range(FUNCTIONS)]
Path("driver.cpp").write_text(
    f"""#include <stdio.h>
#include <stdlib.h>
#include <exception>
static int fuel;
extern "C" {{
int {"(), ".join(NAMES)}();
int die() {{ return rand() % 7; }}
bool coin() {{ return fuel-- > 0 && rand() % 2; }}
int in_flight() {{ return std::uncaught_exceptions(); }}
void note(int number) {{ printf(" %d", number); }}
void risk(int number) {{
    note(number);
    switch (rand() % 6) {{ case 0: throw 1; case 1: throw 2L; case 2: throw 'c'; }}
}}
}}
int main() {{
    int (*functions[])() = {{{", ".join(NAMES)}}};
    for (auto function : functions)
        for (int turn = 0; turn < 60; turn++) {{
            fuel = 60;
            try {{ printf(" = %d", function()); }} catch (...) {{ printf(" threw"); }}
            puts(std::current_exception() ? " and a catch never ended" : "");
        }}
}}
"""
)
