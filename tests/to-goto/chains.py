# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s
"""Long chains of `else if` and of operators do not nest deeper than CBMC can parse."""

import sys
from pathlib import Path

import verdicts

COUNT = 1200
tests = "".join(f"if (x == {i}) y = {i + 1}; else\n" for i in range(COUNT))
Path("chains.c").write_text(f"""int main(void) {{
    unsigned x = `1000 ~ 1100`, y;
    {tests} y = 0;
    return 1 / ({" + ".join(["y"] * COUNT)} - {COUNT * 1101}); // FAILS: division by zero
}}
""")
sys.exit(verdicts.main(["chains.c"]))
