"""One generated program in each language that mtlc reads, and the number that it prints.

The program is a chain of functions, each a short loop of steps with constants of its own. No value
passes 2^31, so the languages' rules on overflow make no difference.
"""

import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from string import Template

MODULUS = 65521
SEED = 7


@dataclass(frozen=True)
class Step:
    """a = (a * K + b + i) % M; if (a < BOUND) b = (b * J + a) % M."""

    k: int
    j: int
    bound: int


def steps_of(function: int, count: int) -> Iterator[Step]:
    choose = random.Random(function)
    for _ in range(count):
        yield Step(choose.randint(3, 999), choose.randint(3, 999), choose.randrange(MODULUS))


def apply(function: int, count: int, a: int) -> int:
    b, steps = function, list(steps_of(function, count))
    for i in range(a % 16 + 1):
        for step in steps:
            a = (a * step.k + b + i) % MODULUS
            if a < step.bound:
                b = (b * step.j + a) % MODULUS
    return a + b


def result(functions: int, count: int) -> int:
    value = SEED
    for function in range(functions):
        value = apply(function, count, value)
    return value


@dataclass(frozen=True)
class Dialect:
    """Templates. $n numbers a function and $s a step, and $m and $t are one more than those."""

    ending: str
    program: str  # has $functions and $calls, and the number of functions in $m
    function: str  # has $steps, and their number in $t
    step: str
    call: str = ""

    def define(self, n: int, count: int) -> str:
        step = Template(self.step)
        steps = [
            step.substitute(asdict(each), n=n, s=s, t=s + 1, M=MODULUS)
            for s, each in enumerate(steps_of(n, count))
        ]
        return Template(self.function).substitute(n=n, t=count, steps="".join(steps), M=MODULUS)

    def assemble(self, definitions: str, functions: int) -> str:
        calls = "".join(Template(self.call).substitute(n=n, m=n + 1) for n in range(functions))
        return Template(self.program).substitute(
            functions=definitions, calls=calls, m=functions, seed=SEED, M=MODULUS
        )

    def write(self, functions: int, count: int) -> str:
        return self.assemble("".join(self.define(n, count) for n in range(functions)), functions)


C_LOOP = "    int b = $n;\n    for (int i = 0, end = a % 16; i <= end; i++) {\n$steps    }\n"
C = Dialect(
    ".c",
    """int printf(const char *format, ...);
$functions
int main(void) {
    volatile int v = $seed;
$calls    printf("%d\\n", v);
}
""",
    "int f$n(int a) {\n" + C_LOOP + "    return a + b;\n}\n",
    """\
        a = (a * $k + b + i) % $M;
        if (a < $bound)
            b = (b * $j + a) % $M;
""",
    "    v = f$n(v);\n",
)
# Each function also instantiates a vector and a heap for a type of its own.
CXX = replace(
    C,
    ending=".cpp",
    program="#include <cstdio>\n#include <queue>\n" + C.program.split("\n", 1)[1],
    function="enum Key$n : int {};\nint f$n(int a) {\n"
    + C_LOOP
    + """\
    std::priority_queue<Key$n> heap;
    for (int value : {a, b})
        heap.push(Key$n(value));
    int larger = heap.top();
    heap.pop();
    return larger + heap.top();
}
""",
)
OPENCL = Dialect(
    ".cl",
    "$functions",
    "kernel void f$n(global int *v) {\n    int a = v[get_global_id(0)];\n"
    + C_LOOP
    + "    v[get_global_id(0)] = a + b;\n}\n",
    C.step,
)
CUDA = Dialect(
    ".cu",
    "$functions",
    'extern "C" __global__ void f$n(int *v) {\n    int a = v[threadIdx.x];\n'
    + C_LOOP
    + "    v[threadIdx.x] = a + b;\n}\n",
    C.step,
)
PEBBLE = Dialect(
    ".pebble",
    """extern printf(format, ..): int;
$functions
fn main() {
    var v = $seed;
$calls    printf("%ld\\n", v);
    return 0;
}
""",
    """fn f$n(a) {
    var b = $n;
    var end = a % 16 + 1;
    for i in 0 .. end {
$steps    }
    return a + b;
}
""",
    """\
        a = (a * $k + b + i) % $M;
        if a < $bound { b = (b * $j + a) % $M; }
""",
    C.call,
)
ADA = Dialect(
    ".adb",
    """with Ada.Text_IO;
procedure Input is
$functions   V : Integer := $seed with Volatile;
begin
$calls   Ada.Text_IO.Put_Line (Integer'Image (V));
end Input;
""",
    """   function F$n (X : Integer) return Integer is
      A : Integer := X;
      B : Integer := $n;
   begin
      for I in 0 .. X rem 16 loop
$steps      end loop;
      return A + B;
   end F$n;
""",
    """\
         A := (A * $k + B + I) rem $M;
         if A < $bound then
            B := (B * $j + A) rem $M;
         end if;
""",
    "   V := F$n (V);\n",
)
# It has neither functions nor a remainder.
TAC = Dialect(
    ".ir",
    "a = $seed\n${functions}return a\n",
    """b = $n
i = 0
end = a / 16
end = end * 16
end = a - end
top$n:
${steps}i = i + 1
more = i <= end
if more goto top$n
a = a + b
""",
    """a = a * $k
a = a + b
a = a + i
q = a / $M
q = q * $M
a = a - q
high = a >= $bound
if high goto skip${n}_$s
b = b * $j
b = b + a
q = b / $M
q = q * $M
b = b - q
skip${n}_$s:
""",
)
MLIR = Dialect(
    ".mlir",
    """llvm.mlir.global private constant @format("%d\\0A\\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
$functions
func.func @main() -> i32 {
  %v0 = arith.constant $seed : i32
$calls  %format = llvm.mlir.addressof @format : !llvm.ptr
  %n = llvm.call @printf(%format, %v$m) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %zero = arith.constant 0 : i32
  return %zero : i32
}
""",
    """func.func @f$n(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = arith.constant 16 : i32
  %modulus = arith.constant $M : i32
  %number = arith.constant $n : i32
  %last = arith.remsi %x, %trips : i32
  %end = arith.addi %last, %one : i32
  %r:2 = scf.for %i = %zero to %end step %one iter_args(%a0 = %x, %b0 = %number)
      -> (i32, i32) : i32 {
$steps    scf.yield %a$t, %b$t : i32, i32
  }
  %sum = arith.addi %r#0, %r#1 : i32
  return %sum : i32
}
""",
    """\
    %k$s = arith.constant $k : i32
    %c$s = arith.muli %a$s, %k$s : i32
    %d$s = arith.addi %c$s, %b$s : i32
    %e$s = arith.addi %d$s, %i : i32
    %a$t = arith.remsi %e$s, %modulus : i32
    %bound$s = arith.constant $bound : i32
    %low$s = arith.cmpi slt, %a$t, %bound$s : i32
    %b$t = scf.if %low$s -> i32 {
      %j = arith.constant $j : i32
      %f = arith.muli %b$s, %j : i32
      %g = arith.addi %f, %a$t : i32
      %h = arith.remsi %g, %modulus : i32
      scf.yield %h : i32
    } else {
      scf.yield %b$s : i32
    }
""",
    "  %v$m = call @f$n(%v$n) : (i32) -> i32\n",
)
CIR = Dialect(
    ".cir",
    """!s8i = !cir.int<s, 8>
!s32i = !cir.int<s, 32>
!text = !cir.array<!s8i x 4>
module @"input.c" attributes {cir.lang = #cir.lang<c>} {
  cir.func private @printf(!cir.ptr<!s8i>, ...) -> !s32i
  cir.global "private" constant cir_private dso_local @".str" = \
#cir.const_array<"%d\\0A" : !cir.array<!s8i x 3>, trailing_zeros> : !text
$functions  cir.func dso_local @main() -> !s32i {
    %v0 = cir.const #cir.int<$seed> : !s32i
$calls    %0 = cir.get_global @".str" : !cir.ptr<!text>
    %1 = cir.cast array_to_ptrdecay %0 : !cir.ptr<!text> -> !cir.ptr<!s8i>
    %2 = cir.call @printf(%1, %v$m) : (!cir.ptr<!s8i>, !s32i) -> !s32i
    %3 = cir.const #cir.int<0> : !s32i
    cir.return %3 : !s32i
  }
}
""",
    """  cir.func dso_local @f$n(%x: !s32i) -> !s32i {
    %a = cir.alloca "a" align(4) init : !cir.ptr<!s32i>
    %b = cir.alloca "b" align(4) init : !cir.ptr<!s32i>
    %i = cir.alloca "i" align(4) init : !cir.ptr<!s32i>
    %zero = cir.const #cir.int<0> : !s32i
    %trips = cir.const #cir.int<16> : !s32i
    %modulus = cir.const #cir.int<$M> : !s32i
    %number = cir.const #cir.int<$n> : !s32i
    %end = cir.rem %x, %trips : !s32i
    cir.store align(4) %x, %a : !s32i, !cir.ptr<!s32i>
    cir.store align(4) %number, %b : !s32i, !cir.ptr<!s32i>
    cir.store align(4) %zero, %i : !s32i, !cir.ptr<!s32i>
    cir.for : cond {
      %0 = cir.load align(4) %i : !cir.ptr<!s32i>, !s32i
      %1 = cir.cmp le %0, %end : !s32i
      cir.condition(%1)
    } body {
      %index = cir.load align(4) %i : !cir.ptr<!s32i>, !s32i
$steps      cir.yield
    } step {
      %0 = cir.load align(4) %i : !cir.ptr<!s32i>, !s32i
      %1 = cir.inc nsw %0 : !s32i
      cir.store align(4) %1, %i : !s32i, !cir.ptr<!s32i>
      cir.yield
    }
    %2 = cir.load align(4) %a : !cir.ptr<!s32i>, !s32i
    %3 = cir.load align(4) %b : !cir.ptr<!s32i>, !s32i
    %4 = cir.add nsw %2, %3 : !s32i
    cir.return %4 : !s32i
  }
""",
    """\
      %a$s = cir.load align(4) %a : !cir.ptr<!s32i>, !s32i
      %b$s = cir.load align(4) %b : !cir.ptr<!s32i>, !s32i
      %k$s = cir.const #cir.int<$k> : !s32i
      %c$s = cir.mul nsw %a$s, %k$s : !s32i
      %d$s = cir.add nsw %c$s, %b$s : !s32i
      %e$s = cir.add nsw %d$s, %index : !s32i
      %next$s = cir.rem %e$s, %modulus : !s32i
      cir.store align(4) %next$s, %a : !s32i, !cir.ptr<!s32i>
      %bound$s = cir.const #cir.int<$bound> : !s32i
      %low$s = cir.cmp lt %next$s, %bound$s : !s32i
      cir.if %low$s {
        %j = cir.const #cir.int<$j> : !s32i
        %f = cir.mul nsw %b$s, %j : !s32i
        %g = cir.add nsw %f, %next$s : !s32i
        %h = cir.rem %g, %modulus : !s32i
        cir.store align(4) %h, %b : !s32i, !cir.ptr<!s32i>
      }
""",
    "    %v$m = cir.call @f$n(%v$n) : (!s32i) -> !s32i\n",
)
