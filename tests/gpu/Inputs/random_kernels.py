"""Random OpenCL kernels, run in a GPU format and compared with the same source on the CPU.

usage: random_kernels.py spirv|ptx FIRST-SEED COUNT [LEVEL...]

They dwell on what makes the optimizer invent types and intrinsics: narrow integers, idioms, loops
with closed forms, small structs, vectors and switches.
"""

import random
import subprocess
import sys
from pathlib import Path

SCALARS = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long"]
PREAMBLE = """
typedef struct { uchar a, b, c; } Three;
typedef struct { ushort a; uchar b[4]; uint c[2]; ulong d; } Mixed;
typedef union { ulong whole; uchar bytes[8]; ushort shorts[4]; Three three; uint2 pair; } Bits;
constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
__attribute__((noinline)) ulong poke(ulong *at, ulong by) { return *at ^= by * 3; }
Three shift(Three t) { Three r = {t.c, t.a, t.b}; return r; }
"""
# a, b and c stand for values of type ulong, k for a small constant, and T for a type.
EXPRESSIONS = [
    *[f"({{a}} {symbol} {{b}})" for symbol in "+-*&|^"],
    *[f"(ulong)(({{T}}){{a}} {symbol} ({{T}}){{b}})" for symbol in ("<", ">=", "==")],
    "(ulong)({T}){a}",
    "(ulong)(({T}){a} >> ({b} & 7))",
    "({a} << {k})",
    "(ulong)(({T}){a} / ({T})(({b} & 63) + 1))",
    "(ulong)(({T}){a} % ({k} + 2))",
    "({a} & 1 ? {b} : {c})",
    "(ulong)(({T})x < ({T})y ? ({T})x : ({T})y)",
    "(ulong)((({T})x > ({T})y) - (({T})x < ({T})y))",
    "(ulong)((short)z < 0 ? -(short)z : (short)z)",
    "(ulong)((uint)x << {k} + 1 | (uint)y >> 31 - {k})",
    "(ulong)((uint)y << (z & 31) | (uint)y >> (-z & 31))",
    "(ulong)(ushort)((ushort)x << 8 | (ushort)x >> 8)",
    "(ulong)((uint)x + (uint)y < (uint)x ? ~0U : (uint)x + (uint)y)",
    "(x > y ? x - y : 0)",
    "(ulong)(x && x * y / x != y)",
    "(ulong)((z & z - 1) == 0)",
    "(ulong)({a} > {b} && ({c} & 2 || ({T})x))",
    "(ulong)table[{a} & 7]",
    "in[{a} & 15]",
    "(ulong)(long)((float)(char){a} * 0.5f + (float)(uchar){b})",
]
STATEMENTS = [
    *["{v} = {a};"] * 4,
    "if ({a} & 4) {{ {S} }} else {{ {S} }}",
    "for (uint n = {a} & 3; n; n--) {{ {S} }}",
    "for (ulong j = 0, n = {a} & 31; j < n; j++) {v} += j * j;",
    "{{ uint s = 0; for (uint j = 0, n = {a} & 63; j < n; j++) s += j; {v} ^= s; }}",
    "{{ uint n = 0; for (uint w = {a}; w; w &= w - 1) n++; {v} += n; }}",
    "switch ({a} & 3) {{ case 0: {S} case 1: {v} += 7; break; case 3: {S} }}",
    "switch ({a} % 6) {{ case 0: {v} = 9; break; case 1: {v} = 2; break; case 2: {v} = 40; break;"
    " case 4: {v} = 7; break; default: {v} = 1; }}",
    "{{ Bits u = {{{a}}}; u.three = shift(u.three); u.bytes[{k} & 7]++; {v} = u.whole; }}",
    "{{ Bits u = {{{a}}}; u.shorts[{b} & 3] = {k}; {v} = u.pair.y + u.bytes[{c} & 7]; }}",
    "{{ Mixed m = {{{k}}}, n; m.b[{a} & 3] = {b}; n = m; {v} += n.b[1] + n.a + n.c[{c} & 1]; }}",
    "{{ Three t = ((global const Three *)in)[{a} & 15]; ((global Three *)out)[9] = shift(t); }}",
    "{{ uint w[12] = {{0}}; w[{a} % 12] = {b}; for (int j = 0; j < 12; j++) {v} += w[j] * j; }}",
    "{{ uchar4 p = as_uchar4((uint){a}), q = p.wzyx + (uchar){k}; {v} = as_uint(p < q ? p : q); }}",
    "{{ int4 p = as_int4((ulong2)(x, y)) > {k}; {v} += (p.x | p.y | p.z | p.w) ? 3 : {a}; }}",
    "{{ uint3 p = (uint3)((uint)x, (uint)y, {k}); p = p.zxy * p; {v} = p.x ^ p.z; }}",
    "{{ ulong t = {a}; {v} += poke(&t, {b}) + t; }}",
    "{{ ulong *p = {a} & 1 ? &x : &y; *p += {k}; }}",
    "for (int j = 0; j < 4; j++) ((global uchar *)out)[32 + j] += in[j] >> {k};",
]


class Blanks(dict):
    """Fills a template's fields. Operands are drawn afresh each time, and the rest once."""

    def __init__(self, chance, depth):
        super().__init__(T=chance.choice(SCALARS), v=chance.choice("xyz"), k=chance.randrange(20))
        self.chance, self.depth = chance, depth

    def __missing__(self, key):
        if key == "S":
            return fill(self.chance, STATEMENTS if self.depth else STATEMENTS[:1], self.depth - 1)
        if self.depth <= 0 or self.chance.random() < 0.3:
            return self.chance.choice("xyz")
        return fill(self.chance, EXPRESSIONS, self.depth - 1)


def fill(chance, templates, depth):
    return chance.choice(templates).format_map(Blanks(chance, max(depth, 0)))


def kernel(seed):
    chance = random.Random(seed)
    body = "\n".join(
        fill(chance, STATEMENTS, 2) + " sum = sum * 31 + (x ^ y ^ z);" for _ in range(24)
    )
    return f"""{PREAMBLE}
kernel void k(global const ulong *in, global ulong *out) {{
size_t i = get_global_id(0);
ulong x = in[i], y = in[i + 1], z = in[i + 2] >> 8 * i, sum = 0;
out += 5 * i;
{body}
out[0] = sum;
}}
"""


REFERENCE = """
static unsigned long id;
unsigned long _Z13get_global_idj(unsigned dimension) { return id; }
void __clang_ocl_kern_imp_on_cpu(void *in, void *out);
void k(void **args) { for (id = 0; id < 8; id++) __clang_ocl_kern_imp_on_cpu(args[0], args[1]); }
"""
LAUNCH = ["kernel=k", "grid=2", "block=4", "repeats=0", "reference=reference.so"]
LAUNCH += ["args=ulong in[16] = int(random() * 0xffffff) * 0xfedcba9877 + i", "args=ulong out[40]"]


def main(pipeline, first, count, *levels):
    Path("reference.c").write_text(REFERENCE)
    for seed in range(int(first), int(first) + int(count)):
        source = Path(f"{seed}.cl")
        source.write_text(kernel(seed))
        on_cpu = ["clang", "-w", "-O0", "-fPIC", "-Dk=on_cpu", "-c", source, "-o", "kernel.o"]
        subprocess.run(on_cpu, check=True)
        library = ["cc", "-shared", "-fPIC", "reference.c", "kernel.o", "-o", "reference.so"]
        subprocess.run(library, check=True)
        for level in levels:
            module = f"{seed}-{level}.{pipeline}"
            words = ["mtlc-run", pipeline, source, "-o", module, "--set", f"level={level}"]
            subprocess.run([*words, "--", "-w"], check=True)
            subprocess.run(["mtlc-launch", module, *LAUNCH], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
