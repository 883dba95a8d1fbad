# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s
"""Each fold is found from @src alone, with no rules, and the result is proven again in place."""

import re
from pathlib import Path

from rewriting import HERE, function_sizes, mtlc

cases = sorted((HERE / "missed").glob("*.ll"))
assert len(cases) == 9
for case in cases:
    mtlc("ml", case, "-o", "pair.o", "--set", "model=none")
    given = function_sizes("pair.o")
    Path("src.ll").write_text(re.sub(r"define \S+ @tgt.*?\n}\n", "", case.read_text(), flags=re.S))
    options = ["--set", "rules=none", "--set", "validate=true"]
    report = mtlc(HERE / "rewrite.yaml", "src.ll", "-o", "found.ll", *options)
    assert "changed 1 function: 1 proven" in report, (case, report)
    mtlc("ml", "src.ll", "-o", "found.o", "--set", "rules=none")
    assert function_sizes("found.o")["src"] <= given["tgt"] < given["src"], case
