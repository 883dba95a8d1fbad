# RUN: %fresh && %replay && %python %s
"""Each misuse gives no module, and one message that names the function."""

import subprocess
from pathlib import Path

BODIES = {
    "jump nowhere": "the label 'nowhere' is never defined",
    "return 0; unless 1 dead": "the label 'dead' is never defined",
    "label a; label a; return 0": "the label 'a' is defined twice",
    "": "a path reaches the end of the function without a return",
    "p = param 0; unless p end; return 1; label end": "a path reaches the end",
    "return": "a return has no value, but the function returns int64",
    "t = binary + 1 2 int64; assign t 3; return t": "mtlc_assign needs a local, a parameter or a "
    "global, but was given a temporary",
    "assign 1 2; return 0": "but was given a literal",
    "t = cast 1 int8; address t int8*; return 0": "mtlc_address_of needs a local",
    "param 1; return 0": "there is no parameter 1; the function has 1",
    "binary + missing 1 int64; jump nowhere": "mtlc_binary was given MTLC_NO_VALUE",
    "return foreign": "mtlc_return was given a value of the function 'other'",
    "binary ** 1 2 int64; return 0": "'**' is not a binary operator",
    "binary <<= 1 2 int64; return 0": "'<<=' is not a binary operator",
    "unary + 1 int64; return 0": "'+' is not a unary operator",
    "binary + 1 2 void; return 0": "mtlc_binary needs a scalar or a pointer type, not void",
    "cast 1 nothing; return 0": "mtlc_cast needs a scalar or a pointer type, not NULL",
    "load 0 int8[4]; return 0": "mtlc_load needs a scalar or a pointer type, not int8[4]",
    "x = float 1 float64; binary & x 1 int64; return 0": "'&' does not work on floats",
    "x = float 1 float64; binary + x x int64; return 0": "'+' on a float needs a float result",
    "unary ~ 1 float32; return 0": "'~' does not work on floats",
    "local x int8; local x int64; return 0": "the local 'x' is declared both as int8 and as int64",
    "local x void; return 0": "the local 'x' cannot have the type void",
    "local x int64[200000000]; return 0": "the locals take more than the limit of 1024 MiB",
    "a = local a int8[4]; return a": "storage of the type int8[4] cannot be read as a value",
    "a = local a int8[4]; assign a 0; return 0": "can be assigned only from an aggregate",
    "g = ref absent; return g": "no global 'absent' is declared",
    "g = ref other; assign g 1; return 0": "no global 'other' is declared",
    "call counter int64; return 0": "'counter' is a global, not a function",
    "call other int64; return 0": "'other' takes 1 argument, but is given 0",
    "call logs void; return 0": "'logs' takes at least 1 argument, but is given 0",
    "f = function other; indirect f int64 1 2; return 0": "takes 1 argument, but is given 2",
    "call llvm.trap void; return 0": "the name 'llvm.trap' is reserved",
    "element 0 int64 1; return 0": "indexing needs a pointer to the element, not int64",
    "atomic 5 0 1 float32; return 0": "mtlc_atomic cannot do this on float32",
    "index 0 3; return 0": "a grid has no dimension 3",
    "index 6 0; return 0": "mtlc_gpu_index was given a number that is no operator",
    "workgroup int32 0; return 0": "there can be no workgroup array of 0 of int32",
}
MODULES = {
    "fn other int64; return 0": "'other' is defined twice",
    "extern counter int64": "'counter' is declared both as a function and as a global",
    "extern f int64 int8[2]": "in function 'f': a parameter must be a scalar or a pointer",
    "fn f nothing; return 0": "in function 'f': the result must be a scalar or a pointer",
    "global table int8[2] 1": "the global 'table' is an aggregate, and cannot start as 1",
    "fn f void; at a.x 3 4; jump gone; at a.x 5 6; return": "a.x:3:4: error: in function 'f': the",
}
PRELUDE = """global counter int64 0; variadic logs void int8*
fn other int64 int64; foreign = param 0; return foreign
"""


def refused(script, *fragments):
    Path("script").write_text(PRELUDE + script)
    result = subprocess.run(["./replay", "script"], capture_output=True, text=True, check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1, (script, result)
    assert all(fragment in result.stderr for fragment in fragments), (script, result.stderr)


for body, message in BODIES.items():
    refused(f"fn culprit int64 int64; {body}", "error: in function 'culprit': ", message)
for module, message in MODULES.items():
    refused(module, message)
