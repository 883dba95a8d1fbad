"""Runs check-pair over a module of many pairs."""

import re
import subprocess
from pathlib import Path


def check(text, path="pairs.ll", settings=()):
    """From each pair's suffix to its verdict and the lines after it."""
    Path(path).write_text(text)
    words = ["mtlc-run", "check-pair", path, *(f"--set={setting}" for setting in settings)]
    run = subprocess.run(words, capture_output=True, text=True, check=False)
    assert run.returncode == (3 if run.stdout.startswith("refuted") else 0), run.stderr
    found = re.findall(r"^@src(\S*): (\w+)\n((?:  .*\n)*)", run.stdout, re.MULTILINE)
    return {suffix: (verdict, details) for suffix, verdict, details in found}
