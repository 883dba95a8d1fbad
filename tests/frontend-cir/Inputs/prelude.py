"""What the generators share."""

ALIASES = "!void = !cir.void\n" + "".join(
    f"!{sign}{bits}i = !cir.int<{sign}, {bits}>\n" for sign in "su" for bits in (8, 16, 32, 64, 128)
)

# CIR's scalar types and C's names for them.
C_NAMES = {
    "!cir.bool": "_Bool",
    "!s8i": "signed char",
    "!u8i": "unsigned char",
    "!s16i": "short",
    "!u16i": "unsigned short",
    "!s32i": "int",
    "!u32i": "unsigned",
    "!s64i": "long",
    "!u64i": "unsigned long",
    "!s128i": "__int128",
    "!u128i": "unsigned __int128",
    "!cir.float": "float",
    "!cir.double": "double",
    "!cir.long_double<!cir.f80>": "long double",
}


def module(lines, language="c", aliases=(), attributes=""):
    head = f'cir.lang = #cir.lang<{language}>, cir.triple = "x86_64-unknown-linux-gnu"{attributes}'
    return ALIASES + "\n".join([*aliases, f"module attributes {{{head}}} {{", *lines, "}", ""])
