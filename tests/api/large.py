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
lines += ["fn main int32", "r = call f int64 1"]
lines += [f"r = binary - r {2 * COUNT // VARIABLES} int32", "return r"]
Path("script").write_text("\n".join(lines))
resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))
subprocess.run(["./replay", "script", "jit"], check=True)
