# UNSUPPORTED: sanitized
# RUN: %fresh && %replay && %python %s
"""One function with very many blocks, variables and nested loops needs no deep stack."""

import resource
import subprocess
from pathlib import Path

COUNT, VARIABLES, DEPTH = 20000, 100, 2000
lines = ["fn f int64 int64", "p = param 0"]
lines += [f"v{i} = local v{i} int64" for i in range(VARIABLES)]
lines += [f"label top{i}" for i in range(DEPTH)]
for i in range(COUNT):
    name = f"v{i % VARIABLES}"
    lines += [f"unless p {'out' if i % 2 else f'skip{i}'}", f"t = binary + {name} 1 int64"]
    lines += [f"assign {name} t", f"label skip{i}"]
lines += [f"unless p top{i}" for i in reversed(range(DEPTH))]
lines += ["label out", f"t = binary + v0 v{VARIABLES - 1} int64", "return t"]
# An address that is known is mixed and stepped on, with nothing to stop the constants from nesting.
lines += [
    "global g int8 0",
    "fn main int32",
    "g = ref g",
    "a = address g int8*",
    "h = cast a int64",
]
lines += ["h = binary + h h int64"] * 64 + ["a = binary + a 1 int8*"] * COUNT
lines += [f"a = binary - a {COUNT} int8*", "store a 1 int8", "h = binary + h g int64"]
lines += ["r = call f int64 h"]
lines += [f"r = binary - r {2 * COUNT // VARIABLES} int32", "return r"]
Path("script").write_text("\n".join(lines))
resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))
subprocess.run(["./replay", "script", "jit"], check=True)
