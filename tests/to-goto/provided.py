# REQUIRES: cbmc
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s %{root}/plugins/emit-goto/library.c
"""Each function that emit-goto leaves to CBMC's library gets a body there."""

import re
import subprocess
import sys
from pathlib import Path

rows = re.findall(r'^    \{"[\w.]+", "(.*)"\},$', Path(sys.argv[1]).read_text(), re.MULTILINE)
names = " ".join(rows).split()
assert len(names) > 100, names
declarations = "".join(f"void {name}();\n" for name in names)
main = f"void *all[] = {{{', '.join(names)}}};\nint main(void) {{ return !all[0]; }}\n"
Path("all.c").write_text(declarations + main)
subprocess.run(["mtlc-run", "to-goto", "all.c", "-o", "all.json_symtab", "--", "-w"], check=True)
shown = subprocess.check_output(["cbmc", "all.json_symtab", "--show-goto-functions"], text=True)
missing = [name for name in names if f"\n{name} /* {name} */\n" not in shown]
assert not missing, missing
