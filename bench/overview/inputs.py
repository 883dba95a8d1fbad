"""Inputs in three sizes, with what they must print. No pipeline was designed or trained on them."""

import random
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from overview import dialects
from overview.dialects import Dialect

# How many times the usual input each size is.
SCALES = {"tiny": 0, "usual": 1, "large": 10}
STEPS = 8


@dataclass(frozen=True)
class Made:
    sources: Sequence[Path]
    printed: str = ""
    units: int = 0  # functions, kernels, pairs or rules
    twin: Path | None = None  # the same in the language of a peer


Maker = Callable[[Path, int], Made]


def write(folder: Path, name: str, text: str) -> Path:
    (folder / name).write_text(text)
    return folder / name


def judged_by_gcc(source: Path) -> Made:
    program = source.with_name("reference")
    subprocess.run(["gcc", "-w", source, "-o", program], check=True)
    return Made([source], subprocess.check_output([program], text=True))


# ---- Real code ------------------------------------------------------------------------------

FIVE_LINES = """#include <stdio.h>
int main(int count, char **words) {
    printf("%d\\n", count * 6 + 1);
    return 0;
}
"""
# By the prefix of their names: single-header libraries, and a use of each that gives a number.
LIBRARIES = {
    "jsmn": (
        "jsmn.h",
        """jsmn_parser parser;
    jsmntok_t tokens[16];
    jsmn_init(&parser);
    int count = jsmn_parse(&parser, text, strlen(text), tokens, 16);
    return count * 100 + tokens[count - 1].end;""",
    ),
    "qoi": (
        "qoi.h",
        """qoi_desc given = {3, 3, 3, QOI_SRGB}, found;
    int size = 0;
    unsigned char *pixels = qoi_decode(qoi_encode(text, &given, &size), 40, &found, 3);
    return size * 256 + pixels[13];""",
    ),
    "utf8": (
        "utf8/utf8.h",
        """char *copy = utf8dup(text);
    utf8upr(copy);
    return (int)utf8len(utf8str(copy, "NAME")) + 100 * !utf8casecmp(copy, text);""",
    ),
}
LIBRARY_MAIN = """int main(void) {
    const char *text = "{\\"name\\": \\"Zo\\303\\253\\", \\"sizes\\": [1, 22, 333], \\"k\\": true}";
    unsigned sum = 0;
%s    printf("%%u\\n", sum);
}
"""


def libraries(*prefixes: str) -> Maker:
    """One file. The large one holds each library ten times, under other names."""

    def make(folder: Path, scale: int) -> Made:
        parts, calls = ["#include <stdio.h>\n#include <string.h>\n"], ""
        for copy in range(scale):
            for prefix in prefixes:
                header, use = LIBRARIES[prefix]
                text = f"#define {prefix.upper()}_IMPLEMENTATION\n"
                text += Path("/usr/include", header).read_text()
                text += f"int use_{prefix}(const char *text) {{\n    {use}\n}}\n"
                parts.append(re.sub(prefix, rf"\g<0>x{copy}", text, flags=re.IGNORECASE))
                calls += f"    sum = sum * 31 + use_{prefix}x{copy}(text);\n"
        text = "".join(parts) + LIBRARY_MAIN % calls if scale else FIVE_LINES
        return judged_by_gcc(write(folder, "input.c", text))

    return make


# ---- Generated programs ---------------------------------------------------------------------


def chain(folder: Path, dialect: Dialect, functions: int, steps: int) -> Made:
    source = write(folder, "input" + dialect.ending, dialect.write(functions, steps))
    return Made([source], str(dialects.result(functions, steps)), functions)


def functions(dialect: Dialect, usual: int) -> Maker:
    def make(folder: Path, scale: int) -> Made:
        shape = (usual * scale, STEPS) if scale else (1, 1)
        twin = write(folder, "twin.c", dialects.C.write(*shape))
        return replace(chain(folder, dialect, *shape), twin=twin)

    return make


def kernels(dialect: Dialect, usual: int) -> Maker:
    """What is printed is what the last kernel makes of the seed."""

    def make(folder: Path, scale: int) -> Made:
        count, steps = (usual * scale, STEPS) if scale else (1, 1)
        last = dialects.apply(count - 1, steps, dialects.SEED)
        return replace(chain(folder, dialect, count, steps), printed=str(last))

    return make


def one_function(usual: int) -> Maker:
    return lambda folder, scale: chain(folder, dialects.C, 1, usual * scale or 1)


def files(usual: int) -> Maker:
    def make(folder: Path, scale: int) -> Made:
        count = usual * scale or 1
        sources = [write(folder, f"{n}.c", dialects.C.define(n, 1)) for n in range(count)]
        declarations = "".join(f"int f{n}(int a);\n" for n in range(count))
        main = write(folder, "main.c", dialects.C.assemble(declarations, count))
        return Made([main, *sources], str(dialects.result(count, 1)), count)

    return make


def repeated(usual: int, definition: str, use: str) -> Maker:
    """A function for each {n}, of which {m} is the next, and gcc's opinion on the result."""

    def make(folder: Path, scale: int) -> Made:
        count = usual * scale or 1
        functions, uses = (
            "".join(text.format(n=n, m=n + 1) for n in reversed(range(count)))
            for text in (definition, use)
        )
        text = f"""int printf(const char *format, ...);
static unsigned f{count}(unsigned x) {{ return x; }}
{functions}unsigned (*all[])(unsigned) = {{f0, {uses}}};
int main(void) {{
    unsigned v = 1;
    for (unsigned i = 0; i < sizeof(all) / sizeof(*all); i++)
        v = all[i](v);
    printf("%u\\n", v);
}}
"""
        return judged_by_gcc(write(folder, "input.c", text))

    return make


def tiny_functions(usual: int) -> Maker:
    definition = "unsigned v{n} = {n};\nunsigned f{n}(unsigned x) {{ return x * 3 + v{n}; }}\n"
    return repeated(usual, definition, "f{n}, ")


def call_chain(usual: int) -> Maker:
    definition = "static unsigned f{n}(unsigned x) {{ return x ? f{m}(x * 5 + {n}) ^ x : 0; }}\n"
    return repeated(usual, definition, "")


def table(usual: int) -> Maker:
    def make(folder: Path, scale: int) -> Made:
        choose = random.Random(1)
        values = [choose.randrange(1000) for _ in range(usual * scale or 1)]
        rows = "".join(f'    {{{value}, {n}, "row{value}"}},\n' for n, value in enumerate(values))
        text = f"""int printf(const char *format, ...);
struct {{ short value; int number; const char *name; }} rows[] = {{\n{rows}}};
int main(void) {{
    int sum = 0;
    for (int i = 0; i < {len(values)}; i++)
        sum += rows[i].value + rows[i].number - i + rows[i].name[0] - 'r';
    printf("%d\\n", sum);
}}
"""
        return Made([write(folder, "input.c", text)], str(sum(values)))

    return make


# ---- Things to prove ------------------------------------------------------------------------

# Each says that (x ^ K) + 2 * (x & K) is x + K, for a K of its own.
PAIR = """define i32 @src{n}(i32 %x) {{
  %differing = xor i32 %x, {k}
  %common = and i32 %x, {k}
  %carries = shl i32 %common, 1
  %sum = add i32 %differing, %carries
  ret i32 %sum
}}
define i32 @tgt{n}(i32 %x) {{
  %sum = add i32 %x, {k}
  ret i32 %sum
}}
"""
RULE = "r{n} [A=32] add(xor(a:A, {k}:A), shl(and(a:A, {k}:A), 1:A)) => add(a:A, {k}:A)\n"
QUERY = """(push)
(define-const k (_ BitVec 32) (_ bv{k} 32))
(assert (distinct (bvadd (bvxor x k) (bvshl (bvand x k) (_ bv1 32))) (bvadd x k)))
(check-sat)
(pop)
"""


def identities(name: str, start: str, template: str, usual: int) -> Maker:
    def make(folder: Path, scale: int) -> Made:
        constants = random.Random(1).sample(range(1, 1 << 30), usual * scale or 1)

        def each(text: str) -> str:
            return "".join(text.format(n=n, k=k) for n, k in enumerate(constants))

        declaration = "(set-logic QF_BV)\n(declare-const x (_ BitVec 32))\n"
        twin = write(folder, "twin.smt2", declaration + each(QUERY))
        return Made([write(folder, name, start + each(template))], "", len(constants), twin)

    return make


def pairs(usual: int) -> Maker:
    return identities("input.ll", "", PAIR, usual)


def rules(usual: int) -> Maker:
    return identities("input.txt", "mtlc-rules 1\n", RULE, usual)
