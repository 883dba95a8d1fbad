"""Every math operation gives libm's result, on scalars and vectors; bf16 rounds correctly."""

# RUN: %fresh && %python %s

import subprocess
from pathlib import Path

UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log
log10 log1p log2 round roundeven sin sinh sqrt tan tanh trunc"""
# The operation's text, and the same in C; $ is "f" for floats.
CASES = [(f"math.{name} %x", f"{name}$(x)") for name in UNARY.split()] + [
    ("math.absf %x", "fabs$(x)"),
    ("math.rsqrt %x", "1 / sqrt$(x)"),
    ("math.atan2 %x, %y", "atan2$(x, y)"),
    ("math.powf %x, %y", "pow$(x, y)"),
    ("math.copysign %x, %y", "copysign$(x, y)"),
    ("math.fma %x, %y, %x", "fma$(x, y, x)"),
    ("math.clampf %x to [%y, %y]", "y"),
    ("arith.remf %x, %y", "fmod$(x, y)"),
]

DRIVER = """
#define _GNU_SOURCE
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int wrong, compared;
static volatile double samples[] = {1e-12, -1e-5, 0.3, -0.5, 1.5, 2.5, -7.25, 31.0};

static void compare(const char *what, double x, double got, double wanted) {
    compared++;
    if (got != wanted && !(isnan(got) && isnan(wanted)))
        wrong++, printf("%s at %g: %a, not %a\\n", what, x, got, wanted);
}

#define CHECK(type, function, what, formula) \\
    for (int i = 0; i < 8; i++) { \\
        type function(type, type), x = samples[i], y = samples[(i + 3) % 8]; \\
        compare(what, x, function(x, y), formula); \\
    }

int classes(double);
int64_t integer_power(int64_t, int64_t);
double float_power(double, int64_t), narrow(double), narrow_twice(double), add_halves(double);

int main(void) {
    CHECKS
    compare("ipowi", 3, integer_power(-3, 5), -243);
    for (int i = 0; i < 5; i++) {
        double x = (double[]){0, 1e-310, -2, -INFINITY, NAN}[i];
        compare("classes", x, classes(x), !!isinf(x) + 2 * !!isnormal(x));
    }
    compare("fpowi", 2, float_power(2, -3), 0.125);
    /* bf16 has 8 bits. Just over a tie, f32 loses what would break it. */
    compare("bf16", 1, narrow(1 + 0x1p-8), 1);
    compare("bf16", 1, narrow(1 + 0x3p-8), 1 + 0x1p-6);
    compare("bf16", 1, narrow(1 + 0x1p-8 + 0x1p-40), 1 + 0x1p-7);
    compare("bf16", 1, narrow(-1 - 0x3p-8 + 0x1p-40), -1 - 0x1p-7);
    compare("bf16", 1, narrow_twice(1 + 0x1p-8 + 0x1p-40), 1);
    compare("bf16", 1, narrow_twice(1 + 0x1p-8 + 0x1p-20), 1 + 0x1p-7);
    compare("bf16", 1e300, narrow(1e300), INFINITY);
    compare("bf16", NAN, narrow(NAN), NAN);
    compare("f16", 0.1, add_halves(0.1), 2 * (double)(_Float16)0.1);
    printf("%d compared\\n", compared);
    return wrong != 0;
}
"""

mlir = """
func.func @integer_power(%x: i64, %n: i64) -> i64 {
  %r = math.ipowi %x, %n : i64
  return %r : i64
}
func.func @float_power(%x: f64, %n: i64) -> f64 {
  %r = math.fpowi %x, %n : f64, i64
  return %r : f64
}
func.func @classes(%x: f64) -> i32 {
  %infinite = math.isinf %x : f64
  %normal = math.isnormal %x : f64
  %both = vector.from_elements %infinite, %normal : vector<2xi1>
  %bits = vector.bitcast %both : vector<2xi1> to vector<1xi2>
  %number = vector.extract %bits[0] : i2 from vector<1xi2>
  %r = arith.extui %number : i2 to i32
  return %r : i32
}
func.func @narrow(%x: f64) -> f64 {
  %b = arith.truncf %x : f64 to bf16
  %r = arith.extf %b : bf16 to f64
  return %r : f64
}
func.func @narrow_twice(%x: f64) -> f64 {
  %f = arith.truncf %x : f64 to f32
  %b = arith.truncf %f : f32 to bf16
  %r = arith.extf %b : bf16 to f64
  return %r : f64
}
func.func @add_halves(%x: f64) -> f64 {
  %h = arith.truncf %x : f64 to f16
  %sum = arith.addf %h, %h : f16
  %r = arith.extf %sum : f16 to f64
  return %r : f64
}
"""
checks = []
for operation, formula in CASES:
    for element, c_type, suffix in [("f32", "float", "f"), ("f64", "double", "")]:
        for shape in [element, f"vector<2x2x{element}>"]:
            name = f"case{len(checks)}"
            if shape == element:
                body = f"%result = {operation} : {shape}"
            else:
                body = f"""%xs = vector.broadcast %x : {element} to {shape}
                    %ys = vector.broadcast %y : {element} to {shape}
                    %all = {operation.replace("%x", "%xs").replace("%y", "%ys")} : {shape}
                    %result = vector.extract %all[1, 1] : {element} from {shape}"""
            mlir += f"""func.func @{name}(%x: {element}, %y: {element}) -> {element} {{
                {body}
                return %result : {element}
            }}\n"""
            what = f'"{operation} : {shape}"'
            checks.append(f"CHECK({c_type}, {name}, {what}, {formula.replace('$', suffix)})")

Path("cases.mlir").write_text(mlir)
Path("driver.c").write_text(DRIVER.replace("CHECKS", "\n".join(checks)))
subprocess.run(["gcc", "-c", "-fno-builtin", "driver.c"], check=True)
# There is no -lm: the module asks for it.
subprocess.run(["mtlc-run", "native", "cases.mlir", "driver.o", "-o", "check"], check=True)
result = subprocess.run(["./check"], stdout=subprocess.PIPE, text=True)
assert (result.returncode, result.stdout) == (0, f"{8 * len(checks) + 16} compared\n"), (
    result.stdout
)
