"""Writes values.cir, with a function for each operation and type, and values.c, which calls each on
awkward values and compares with what C computes."""

from pathlib import Path

from prelude import C_NAMES, module

cir, c = [], []
BOOL = "!cir.bool"
INTS = [name for name in C_NAMES if name.endswith("i")]
FLOATS = {"!cir.float": "f", "!cir.double": "", "!cir.long_double<!cir.f80>": "l"}
INT4, FLOAT4 = "!cir.vector<4 x !s32i>", "!cir.vector<4 x !cir.float>"
COMPLEX = "!cir.complex<!cir.double>"
NAMES = C_NAMES | {INT4: "Int4", FLOAT4: "Float4", COMPLEX: "_Complex double"}
NAMES |= {
    "!cir.int<s, 17, bitint>": "_BitInt(17)",
    "!cir.int<u, 70, bitint>": "unsigned _BitInt(70)",
}
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def case(body, expression, of, gives=None, when="1"):
    """`body` makes %r from %a and %b. In it, T is the type `of`, and R the type it `gives`."""
    name, gives = f"f{len(cir)}", gives or of
    body = body if body.startswith("%") else f"%r = cir.{body}"
    text = f"cir.func @{name}(%a: T, %b: T) -> R {{; {body}; cir.return %r : R; }}"
    cir.append(text.replace("; ", "\n").replace("T", of).replace("R", gives))
    label = f"{body} with {of}".replace('"', "'")
    c.append(
        f"{{ typedef {NAMES[of]} T; typedef {NAMES[gives]} R; R {name}(T, T); "
        f'CHECK({name}, ({expression}), ({when}), "{label}"); }}'
    )


def in_memory(operation):
    variable = '%p = cir.alloca "p" align(16) : !cir.ptr<T>'
    return f"{variable}; cir.store %a, %p : T, !cir.ptr<T>; {operation}"


def integer_cases(kind):
    bits = int(kind[2:-1])
    for name, sign in {
        "add": "+",
        "sub": "-",
        "mul": "*",
        "and": "&",
        "or": "|",
        "xor": "^",
    }.items():
        case(f"{name} %a, %b : T", f"(Wide)a {sign} (Wide)b", kind)
    case("binop(div, %a, %b) : T", "a / b", kind, when="b && b != (T)-1")
    case("rem %a, %b : T", "a % b", kind, when="b && b != (T)-1")
    case("max %a, %b : T", "a > b ? a : b", kind)
    case("min %a, %b : T", "a < b ? a : b", kind)
    for name in ["add", "sub"] if bits >= 32 else []:
        case(f"{name} sat %a, %b : T", f"__builtin_elementwise_{name}_sat(a, b)", kind)
    case("inc %a : T", "(Wide)a + 1", kind)
    case("unary(dec, %a) : T, T", "(Wide)a - 1", kind)
    case("minus %a : T", "-(Wide)a", kind)
    case("not %a : T", "~a", kind)
    in_range = f"b >= 0 && b < {bits}"
    narrow = "%n = cir.cast integral %b : T -> !u8i; %r = cir.shift"
    case(f"{narrow}(left, %a : T, %n : !u8i) -> T", "(Wide)a << b", kind, when=in_range)
    case(f"{narrow}(right, %a : T, %n : !u8i) -> T", "a >> b", kind, when=in_range)
    for name in "add", "sub", "mul":
        for to in ["!s8i", "!u32i", "!s64i"] if bits < 128 else []:
            check = f"__builtin_{name}_overflow(a, b, &({NAMES[to]}){{0}})"
            case(f"%v, %r = cir.{name}.overflow %a, %b : T -> {to}", check, kind, BOOL)
    case("%r, %o = cir.binop.overflow(sub, %a, %b) : T, (T, !cir.bool)", "(Wide)a - (Wide)b", kind)
    for to in INTS:
        case("cast integral %a : T -> R", "a", kind, to)
    case("cast int_to_bool %a : T -> R", "a", kind, BOOL)
    for to in FLOATS:
        case("cast int_to_float %a : T -> R", "a", kind, to)
        case("cast float_to_int %a : T -> R", "a", to, kind, when="a >= 0 && a < 127")


def bit_cases():
    for kind, suffix in ("!u32i", ""), ("!u64i", "l"):
        signed, bits = kind.replace("u", "s"), kind[2:-1]
        for name in "clz", "ctz":
            case(f"{name} %a poison_zero : T", f"__builtin_{name}{suffix}(a)", kind, when="a")
        for name, of in ("popcount", kind), ("parity", kind), ("clrsb", signed), ("ffs", signed):
            case(f"{name} %a : T", f"__builtin_{name}{suffix}(a)", of)
        case("byte_swap %a : T", f"__builtin_bswap{bits}(a)", kind)
        case("bitreverse %a : T", f"__builtin_bitreverse{bits}(a)", kind)
        for side in "left", "right":
            case(f"rotate {side} %a, %b : T", f"__builtin_rotate{side}{bits}(a, b)", kind)
            case(f"fsh{side[0]} %a, %a, %b : T", f"__builtin_rotate{side}{bits}(a, b)", kind)
        case("abs %a : T", "a < 0 ? -(Wide)a : a", signed)
        case("expect(%a, %b, 7.500000e-01) : T", "a", signed)
    for offset, size in (0, 3), (5, 17), (0, 32), (31, 1):
        for kind in "!s32i", "!u32i":
            info = (
                f'#cir.bitfield_info<name = "x", storage_type = !u32i, size = {size}, '
                f"offset = {offset}, is_signed = {str(kind == '!s32i').lower()}>, %p : !cir.ptr<T>"
            )
            union = f"union {{ T all; struct {{ T : {offset}, x : {size}; }}; }} u = {{a}}"
            case(in_memory(f"%r = cir.get_bitfield({info}) -> T"), f"{{{union}; u.x;}}", kind)
            store = f"cir.set_bitfield({info}, %b : T) -> T"
            case(in_memory(f"%r = {store}"), f"{{{union}; u.x = b;}}", kind)
            whole = in_memory(f"%s = {store}; %r = cir.load %p : !cir.ptr<T>, T")
            case(whole, f"{{{union}; u.x = b; u.all;}}", kind)


def float_cases(kind, suffix):
    for name, sign in {"add": "+", "sub": "-", "mul": "*", "div": "/"}.items():
        case(f"f{name} %a, %b : T", f"a {sign} b", kind)
        case(f"binop({name}, %a, %b) : T", f"a {sign} b", kind)
    case("fneg %a : T", "-a", kind)
    case("unary(inc, %a) : T, T", "a + 1", kind)
    unary = "acos asin atan ceil cos cosh exp exp10 exp2 fabs floor log log10 log2 nearbyint rint "
    for name in (unary + "round roundeven sin sinh sqrt tan tanh trunc").split():
        case(f"{name} %a : T", f"{name}{suffix}(a)", kind)
    for name in "atan2", "copysign", "pow", "fmod":
        case(f"{name} %a, %b : T", f"{name}{suffix}(a, b)", kind)
    for name in "max", "min":
        case(f"f{name}num %a, %b : T", f"f{name}{suffix}(a, b)", kind, when="a != b")
        if suffix != "l":
            case(f"f{name}imum %a, %b : T", f"f{name}imum{suffix}(a, b)", kind)
    for name in "lrint", "llrint", "lround", "llround":
        case(f"{name} %a : T -> R", f"{name}{suffix}(a)", kind, "!s64i", "fabsl(a) < 1e9")
    case("fma %a, %b, %a : T", f"fma{suffix}(a, b, a)", kind)
    case("fmuladd %a, %b, %a : T", "a * b + a", kind)
    case("%r, %e = cir.frexp %a : T -> T, !s32i", f"frexp{suffix}(a, &(int){{0}})", kind)
    case("%f, %r = cir.modf %a : T -> T, T", f"trunc{suffix}(a)", kind)
    case("signbit %a : T -> R", "signbit(a) != 0", kind, BOOL)
    case("is_fp_class %a, fcNan | fcNegInf : (T) -> R", "a != a || a == -INFINITY", kind, BOOL)
    case("cmp uno %a, %b : T", "isunordered(a, b)", kind, BOOL)
    case("cmp one %a, %b : T", "islessgreater(a, b)", kind, BOOL)
    case("cast float_to_bool %a : T -> R", "a", kind, BOOL)
    case("const #cir.fp<1.000000e-01> : T", f"0.1{suffix}", kind)
    for to in FLOATS:
        case("cast floating %a : T -> R", "a", kind, to)


def atomic_cases(kind):
    signature = "%p, %b : (!cir.ptr<T>, T) -> T"
    for name in "add", "sub", "and", "or", "xor", "nand", "max", "min":
        update = f"%r = cir.atomic.fetch {name} seq_cst syncscope(system) {signature}"
        case(in_memory(update), f"__atomic_{name}_fetch(&(T){{a}}, b, 5)", kind)
    case(in_memory(f"%r = cir.atomic.fetch add relaxed fetch_first {signature}"), "a", kind)
    reload = "cir.atomic.fence seq_cst; %r = cir.load atomic(acquire) %p : !cir.ptr<T>, T"
    case(in_memory(f"%o = cir.atomic.xchg acq_rel {signature}; {reload}"), "b", kind)
    swap = "cir.atomic.cmpxchg success(seq_cst) failure(acquire) %p, %b, %n : (!cir.ptr<T>, T, T)"
    swap = f"%n = cir.not %a : T; %old, %done = {swap} -> (T, !cir.bool)"
    case(in_memory(f"{swap}; {reload}"), "a == b ? ~a : a", kind)
    case(in_memory(f"{swap}; %r = cir.not %done : R"), "a != b", kind, BOOL)


def vector_cases():
    two = "%i = cir.const #cir.int<2> : !s32i; %x = cir.vec.extract %b[%i : !s32i] : T; %r = cir."
    for kind, lane in (INT4, "!s32i"), (FLOAT4, "!cir.float"):
        case("binop(add, %a, %b) : T", "a + b", kind)
        case("vec.cmp(lt, %a, %b) : T, R", "a < b", kind, INT4)
        case(f"{two}vec.splat %x : {lane}, T", "(T){b[2], b[2], b[2], b[2]}", kind)
        case(f"{two}vec.insert %x, %a[%i : !s32i] : T", "(T){a[0], a[1], b[2], a[3]}", kind)
        case(
            f"{two}vec.create(%x, %x, %x, %x : {', '.join([lane] * 4)}) : T",
            "(T){0} + b[2]",
            kind,
            when="b[2]",
        )
        indices = ", ".join(f"#cir.int<{index}> : !s64i" for index in (7, 0, 5, 2))
        case(f"vec.shuffle(%a, %b : T) [{indices}] : T", "(T){b[3], a[0], b[1], a[2]}", kind)
    case("vec.shuffle.dynamic %a : T, %b : T", "__builtin_shufflevector(a, b)", INT4)
    case("vec.ternary(%a, %b, %a) : T, T", "(a != 0) & b", INT4)
    case("cast int_to_float %a : T -> R", "__builtin_convertvector(a, R)", INT4, FLOAT4)
    case("cast bitcast %a : T -> R", "(R)a", FLOAT4, INT4)
    for name in "max", "min":
        reduce = f"__builtin_reduce_{name}"
        case(f"vec.reduce.u{name}(%a) : (T) -> R", f"{reduce}((Unsigned4)a)", INT4, "!s32i")
        case(f"vec.reduce.f{name}(%a) : (T) -> R", f"{reduce}(a)", FLOAT4, "!cir.float")
    for name, sign in ("fadd", "+"), ("fmul", "*"):
        ordered = sign.join(["b[2]", "a[0]", "a[1]", "a[2]", "a[3]"])
        case(f"{two}vec.reduce.{name}(%x, %a) : (R, T) -> R", ordered, FLOAT4, "!cir.float")
    mask = "%m = cir.vec.cmp(lt, %a, %b) : T, !cir.vector<4 x !cir.bool>"
    masked = f"{mask}; %r = cir.vec.masked_load align(16) %p, %m, %b : !cir.ptr<T> -> T"
    case(in_memory(masked), "__builtin_elementwise_min(a, b)", INT4)
    for name in "add", "mul", "and", "or", "xor", "smax", "smin":
        reduce = f"__builtin_reduce_{name.removeprefix('s')}(a)"
        case(f"vec.reduce.{name}(%a) : (T) -> R", reduce, INT4, "!s32i")
    case("complex.add %a, %b : T", "a + b", COMPLEX)
    case("complex.fsub %a, %b : T", "a - b", COMPLEX)
    case("complex.conj %a : T", "~a", COMPLEX)
    case("cmp ne %a, %b : T", "a != b", COMPLEX, BOOL)
    case("complex.real %a : T -> R", "__real__ a", COMPLEX, "!cir.double")
    case("complex.create %a, %b : T -> R", "__builtin_complex(a, b)", "!cir.double", COMPLEX)
    part = "%q = cir.complex.imag_ptr %p : !cir.ptr<T> -> !cir.ptr<R>"
    case(
        in_memory(f"{part}; %r = cir.load %q : !cir.ptr<R>, R"),
        "__imag__ a",
        COMPLEX,
        "!cir.double",
    )


def pointer_cases():
    pointer = "%p = cir.cast int_to_ptr %a : T -> !cir.ptr<!u8i>"
    back = "%r = cir.cast ptr_to_int %q : !cir.ptr<!u8i> -> R"
    for operation, expression in {
        "ptr_mask %p, %b : (!cir.ptr<!u8i>, T) -> !cir.ptr<!u8i>": "a & b",
        "launder %p : !cir.ptr<!u8i>": "a",
        "freeze %p : !cir.ptr<!u8i>": "a",
        "assume_aligned %p alignment 1 : !cir.ptr<!u8i>": "a",
        "get_runtime_member %p[%b : T] : !cir.ptr<!u8i> -> !cir.ptr<!u8i>": "a + b",
        "vtt.address_point %p : !cir.ptr<!u8i>, offset = 3 -> !cir.ptr<!u8i>": "a + 24",
    }.items():
        case(f"{pointer}; %q = cir.{operation}; {back}", expression, "!u64i")
    case("cast bool_to_float %a : T -> R", "a", BOOL, "!cir.double")
    case("cast bool_to_int %a : T -> R", "a", BOOL, "!s32i")


pointer_cases()
for each in INTS:
    integer_cases(each)
for each, letter in FLOATS.items():
    float_cases(each, letter)
for each in [*INTS, *FLOATS, BOOL]:
    for word, operator in COMPARISONS.items():
        case(f"cmp {word} %a, %b : T", f"a {operator} b", each, BOOL)
for each in "!s8i", "!u32i", "!s64i":
    atomic_cases(each)
for each in NAMES:
    case(in_memory("%r = cir.load %p : !cir.ptr<T>, T"), "a", each)
bit_cases()
vector_cases()

Path("values.cir").write_text(module(cir))
Path("values.c").write_text(
    r"""#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <string.h>
typedef unsigned __int128 Wide;
typedef int Int4 __attribute__((vector_size(16)));
typedef unsigned Unsigned4 __attribute__((vector_size(16)));
typedef float Float4 __attribute__((vector_size(16)));
enum { COUNT = 16 };
static const __int128 ints[COUNT] = {0, 1, -1, 2, 7, 31, 100, 127, -128, 32767, 0x7fffffff,
    -0x80000000L, 0x123456789abcdefL, 0x7fffffffffffffffL, -(__int128)3 << 100, -77};
static const double floats[COUNT] = {0, -0.0, 1, -1, 0.5, -0.25, 2.5, 3.5, -2.5, 100.75, 1e-3,
    1e20, 7, INFINITY, -INFINITY, NAN};
#define LANES(T, from, i) (T){from[i], from[(i + 3) % 13], from[(i + 5) % 13], from[(i + 6) % 13]}
#define SAMPLE(i) _Generic((T){0}, \
    Int4: LANES(Int4, ints, i), Float4: LANES(Float4, floats, i % 13), \
    _Complex double: __builtin_complex(floats[i % 13], floats[(i + 4) % 13]), \
    float: floats[i], double: floats[i], long double: floats[i], default: ints[i])
#define SCALAR(x) _Generic(x, Int4: 0, Float4: 0, _Complex double: 0, default: x)
#define SAME(x, y) _Generic(x, Int4: !memcmp(&x, &y, 16), Float4: !memcmp(&x, &y, 16), \
    _Complex double: !memcmp(&x, &y, 16), \
    default: SCALAR(x) == SCALAR(y) \
        ? signbit((long double)SCALAR(x)) == signbit((long double)SCALAR(y)) \
        : SCALAR(x) != SCALAR(x) && SCALAR(y) != SCALAR(y))
static int wrong;
#define CHECK(function, expression, when, label) \
    for (int i = 0, checked = 0; i <= COUNT * COUNT; i++) { \
        if (i == COUNT * COUNT) { wrong += !checked && puts("never ran: " label); break; } \
        T a = SAMPLE(i / COUNT), b = SAMPLE(i % COUNT); \
        if (!when) continue; \
        R got = function(a, b), wanted = expression; \
        checked++; \
        if (!SAME(got, wanted)) { wrong++; printf("%s: samples %d\n", label, i); break; } \
    }
"""
    + "".join(f"static void case{n}(void) {line}\n" for n, line in enumerate(c))
    + f"int main(void) {{ {''.join(f'case{n}();' for n in range(len(c)))}"
    + f'printf("{len(c)} cases, %d wrong\\n", wrong); }}\n'
)
