#!/usr/bin/python3
"""Runs the tests against each given build, and prints one total."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", action="append", type=Path, required=True)
parser.add_argument("paths", nargs="*", default=[Path(__file__).parent])
arguments = parser.parse_args()

tools = Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
totals = Counter()
ok = True
for build in arguments.build:
    report = build / "test-results.json"
    report.unlink(missing_ok=True)
    options = ["-sv", "--no-progress-bar", "--allow-empty-runs", f"-Dbuild={build}", "-o", report]
    ok &= (
        subprocess.run([sys.executable, tools / "lit", *options, *arguments.paths]).returncode == 0
    )
    for test in json.loads(report.read_text())["tests"] if report.exists() else []:
        # A test marked "UNSUPPORTED: sanitized" has run against the plain build.
        if "sanitized" in test["output"] and test["code"] == "UNSUPPORTED":
            continue
        if test["code"] == "UNSUPPORTED":
            print(f"skipped {test['name']}: {test['output']}")
        totals[{"PASS": "passed", "UNSUPPORTED": "skipped"}.get(test["code"], "failed")] += 1

print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
sys.exit(0 if ok and totals["passed"] else 1)
