# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1 120
"""convention.py SEED COUNT: gcc's code and the quick back end's call each other.

The callee checks each argument, and the caller checks the result.
"""

import random
import subprocess
import sys
from pathlib import Path

SCALARS = ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"]
SCALARS += ["long", "float", "float", "double", "double", "long double", "char *", "__int128"]
OTHERS = [
    "_Complex float",
    "_Complex double",
    "_Complex long double",
    "__float128",
    "floats",
    "ints",
]
PROMOTED = ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "float"]
HEADER = """#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
typedef float floats __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(16)));
#define CHECK(x) if (!(x)) printf("%s: %s\\n", __func__, #x), exit(1)
"""

seed, count = map(int, sys.argv[1:])
chance = random.Random(seed)
structs = {}


def leaves(kind, path):
    """Each scalar in a value, with its type."""
    if kind in structs:
        for i, (field, length) in enumerate(structs[kind]):
            for at in [f"[{j}]" for j in range(length)] or [""]:
                yield from leaves(field, f"{path}.m{i}{at}")
    elif kind in ("floats", "ints"):
        yield from ((kind[:-1], f"{path}[{i}]") for i in range(4))
    elif kind.startswith("_Complex"):
        yield from ((kind[9:], f"{half} {path}") for half in ["__real__", "__imag__"])
    else:
        yield kind, path


def literal(kind):
    if "float" in kind or "double" in kind:
        return f"({kind}){chance.randint(-9999, 9999) / 8}"
    if kind == "__int128":
        return f"((__int128){chance.getrandbits(62)} << 64 | {chance.getrandbits(62)})"
    return f"({kind}){chance.getrandbits(1 if kind == '_Bool' else 63)}"


def fill(kind, name):
    """Statements that give a variable its value, and statements that check it."""
    values = [(path, literal(leaf)) for leaf, path in leaves(kind, name)]
    return (
        f"{kind} {name}; " + " ".join(f"{path} = {value};" for path, value in values),
        " ".join(f"CHECK({path} == {value});" for path, value in values),
    )


header, callees, calls = [HEADER], [], []
for number in range(24):
    choices = SCALARS[:-1] + ["float", "int"] * 3 + [kind for kind in structs if number < 12][:4]
    fields = [
        (chance.choice(choices), chance.choice([0, 0, 0, 2, 3])) for _ in range(1 + number % 3)
    ]
    fields += [("long", 20)] * (number == 23)
    structs[f"struct s{number}"] = fields
    members = " ".join(f"{kind} m{i}{f'[{n}]' * (n > 0)};" for i, (kind, n) in enumerate(fields))
    header.append(f"struct s{number} {{ {members} }};")

for number in range(count):
    favoured = chance.choice([SCALARS, ["double", "float"], ["long", "__int128"], list(structs)])
    kinds = chance.choices(SCALARS + OTHERS + list(structs) + favoured * 8, k=chance.randint(1, 16))
    named = chance.randint(1, len(kinds)) if number % 3 == 0 else len(kinds)
    if named < len(kinds):
        # clang and gcc disagree on a __float128 after "...".
        kinds[named - 1 :] = [
            k if k not in [*PROMOTED, "__float128"] else "int" for k in kinds[named - 1 :]
        ]
    result = chance.choice(SCALARS + OTHERS + list(structs))
    parameters = [f"{kind} a{i}" for i, kind in enumerate(kinds[:named])]
    head = f"{result} f{number}({', '.join(parameters + ['...'] * (named < len(kinds)))})"
    made, checks = zip(*(fill(kind, f"a{i}") for i, kind in enumerate(kinds)), strict=True)
    made_result, check_result = fill(result, "r")
    taken = [f"va_list list; va_start(list, a{named - 1});"] * (named < len(kinds))
    taken += [f"{kinds[i]} a{i} = va_arg(list, {kinds[i]});" for i in range(named, len(kinds))]
    header.append(head + ";")
    callees.append("\n".join([head + " {", *taken, *checks, made_result, "return r; }"]))
    call = f"{result} r = f{number}({', '.join(f'a{i}' for i in range(len(kinds)))});"
    calls.append("\n".join([f"void call{number}(void) {{", *made, call, check_result, "}"]))

main = "int main(void) {" + "".join(f"call{i}();" for i in range(count)) + 'puts("agreed"); }'
Path("callee.c").write_text("\n".join(header + callees))
Path("caller.c").write_text("\n".join([*header, *calls, main]))
for own, other in [("caller", "callee"), ("callee", "caller")]:
    subprocess.run(["gcc", "-w", "-Wno-psabi", "-c", f"{other}.c"], check=True)
    for level in "01":
        settings = ["--set", f"level={level}", "--set", "fallback=error"]
        command = ["mtlc-run", "quick", f"{own}.c", f"{other}.o", *settings, "-o", "both"]
        subprocess.run([*command, "--", "-w"], check=True)
        printed = subprocess.run(["./both"], capture_output=True).stdout
        assert printed == b"agreed\n", (own, level, printed)
