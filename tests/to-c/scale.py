# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s 1500
"""scale.py SIZE [--time]: programs that are extreme in one way each give C that works.

The IR is written directly, since clang has limits of its own. With --time it shows, for SIZE and
four times SIZE, how long the translation takes.
"""

import subprocess
import sys
import time
from pathlib import Path

HEAD = "define i32 @f(i32 %x) {\nb0:\n"
ADD = "  call void @add()\n"
MAIN = """
@format = private unnamed_addr constant [4 x i8] c"%u\\0A\\00"
declare i32 @printf(ptr, ...)
define i32 @main(i32 %count, ptr %words) {
  %r = call i32 @f(i32 %count)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
"""


def expression(n):
    steps = "".join(f"  %v{i + 1} = mul i32 %v{i}, 3\n" for i in range(n))
    return f"{HEAD}  %v0 = add i32 %x, 0\n{steps}  ret i32 %v{n}\n}}", pow(3, n, 2**32)


def branch(i, test, yes, no):
    return f"  %c{i} = icmp {test}\n  br i1 %c{i}, label %{yes}, label %{no}\n"


def go_on(i, otherwise):
    return branch(i, f"ne i32 %x, {i + 2}", f"b{i + 1}", otherwise) + f"b{i + 1}:\n"


def nested_ifs(n):
    down = "".join(go_on(i, f"e{i}") + ADD for i in range(n))
    up = "".join(f"  br label %e{i}\ne{i}:\n{ADD}" for i in reversed(range(n)))
    return counted(down + up), 2 * n


def nested_loops(n):
    down = "".join(f"  br label %l{i}\nl{i}:\n{ADD}" for i in range(n))
    up = [branch(i, f"eq i32 %x, {i + 2}", f"l{i}", f"e{i}") + f"e{i}:\n" for i in range(n)]
    return counted(down + "".join(reversed(up))), n


def else_ifs(n):
    arms = "".join(
        branch(i, f"eq i32 %x, {n - i}", f"t{i}", f"e{i}")
        + f"t{i}:\n  store i32 {i}, ptr @total\n  br label %end\ne{i}:\n"
        for i in range(n)
    )
    return counted(f"{arms}  br label %end\nend:\n{ADD}"), n


def conjunction(n):
    tests = "".join(go_on(i, "end") for i in range(n))
    return counted(f"{tests}{ADD}  br label %end\nend:\n"), 1


def switch(n):
    cases = " ".join(f"i32 {i}, label %c{i}" for i in range(n))
    arms = "".join(f"c{i}:\n{ADD}  br label %end\n" for i in range(n))
    values = ", ".join(f"[{i * 7}, %c{i}]" for i in range(n))
    end = f"end:\n  %p = phi i32 [0, %b0], {values}\n  store i32 %p, ptr @total\n"
    return counted(f"  switch i32 %x, label %end [{cases}]\n{arms}{end}"), 7


def variables(n):
    slots = "".join(f"  %a{i} = alloca i32\n" for i in range(n))
    uses = "".join(
        f"  store i32 %x, ptr %a{i}\n  %l{i} = load i32, ptr %a{i}\n{ADD}" for i in range(n)
    )
    return counted(slots + uses), n


def initializer(n):
    rows = ", ".join(f"{{i32, ptr}} {{i32 {i}, ptr @table}}" for i in range(10 * n))
    table = f"@table = global [{10 * n} x {{i32, ptr}}] [{rows}]\n"
    last = f"  %v = load i32, ptr getelementptr (i8, ptr @table, i64 {16 * (10 * n - 1)})\n"
    return f"{table}{HEAD}{last}  ret i32 %v\n}}", 10 * n - 1


def counted(body):
    return f"""@total = global i32 0
define void @add() {{
  %old = load i32, ptr @total
  %new = add i32 %old, 1
  store i32 %new, ptr @total
  ret void
}}
{HEAD}{body}  %result = load i32, ptr @total
  ret i32 %result
}}"""


def translate(shape, size):
    text, expected = shape(size)
    Path("in.ll").write_text(text + MAIN)
    start = time.perf_counter()
    subprocess.run(["mtlc-run", "to-c", "in.ll", "-o", "out.c"], check=True)
    return expected, time.perf_counter() - start


size = int(sys.argv[1])
for shape in [
    expression,
    nested_ifs,
    nested_loops,
    else_ifs,
    conjunction,
    switch,
    variables,
    initializer,
]:
    expected, seconds = translate(shape, size)
    if "--time" in sys.argv:
        print(f"{shape.__name__}: {seconds:.2f} s, then {translate(shape, 4 * size)[1]:.2f} s")
        continue
    subprocess.run(["clang", "-Werror", "-fsyntax-only", "out.c"], check=True)
    subprocess.run(["gcc", "-Werror", "out.c", "-o", "program"], check=True)
    assert subprocess.check_output(["./program"], text=True) == f"{expected}\n", shape.__name__
