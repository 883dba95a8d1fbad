# UNSUPPORTED: sanitized
# RUN: %fresh && cp -r %{root}/examples/{strength,words} .
# RUN: %build-stage strength/strength.c -o strength/strength.so
# RUN: %python %s %{root}/docs/experiments.md
"""The pipelines in the manual give what it says. The pass is the example that miscompiles."""

import re
import sys
from pathlib import Path

from sweeps import run, sweep

rows, _ = sweep("strength/experiment.yaml", "-o", "report.html", code=1)
assert [name for name, row in rows.items() if row["status"] != "ok"] == ["sample early"]
assert "@main" in rows["sample late"]["functions"]["main"] and Path("report.html").exists()

outputs = re.search(r"```yaml\n(matrix:.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)[1]
Path("outputs.yaml").write_text(outputs)
Path("main.c").write_text("int main(void) { return 0; }\n")
run("outputs.yaml")
assert sorted(path.name for path in Path("build").iterdir()) == ["app-O1", "app-O2", "app-O3"]
