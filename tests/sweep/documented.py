# UNSUPPORTED: sanitized
# RUN: %fresh && %build-stage %{root}/examples/strength/strength.c -o my-pass.so
# RUN: %python %s %{root}/docs/experiments.md
"""The pipelines in the manual run as they stand. The pass is the example that miscompiles."""

import re
import sys
from pathlib import Path

from sweeps import run, sweep

experiment, outputs = re.findall(r"```yaml\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
FILES = {
    "experiment.yaml": experiment,
    "outputs.yaml": outputs,
    "main.c": "int main(void) { return 0; }\n",
    "sums.b": "-7\n",
    "lua/lua.c": "int puts(const char *);\nint main(int n, char **words) { puts(words[n - 1]); }\n",
    "bc/main.c": '#include <stdio.h>\nmain() { int n; scanf("%d", &n); return half(n) != -3; }\n',
    "bc/half.c": "half(n) { return n / 2; }\n",
}
for name, text in FILES.items():
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)

rows, _ = sweep("experiment.yaml", "-o", "report.html", code=1)
assert [row["status"] for row in rows.values()] == ["ok"] * 5 + ["wrong"] * 3
assert "@main" in rows["bc late"]["functions"]["main"] and Path("report.html").exists()

run("outputs.yaml")
assert sorted(path.name for path in Path("build").iterdir()) == ["app-O1", "app-O2", "app-O3"]
