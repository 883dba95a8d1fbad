"""Runs the benchmark's kernels from a module that holds them, against their CPU reference.

usage: run_kernels.py MODULE [built]
"""

import subprocess
import sys
from pathlib import Path

from gpu_kernels import BUILT, KERNELS, build_reference

reference = Path("reference.so")
if not reference.exists():
    build_reference(Path())
for kernel in KERNELS:
    if sys.argv[2:] != ["built"] or kernel.name in BUILT:
        options = [*kernel.options(kernel.sizes[0]), f"reference={reference}", "repeats=0"]
        said = subprocess.check_output(["mtlc-launch", sys.argv[1], *options], text=True)
        assert "results:  right" in said, said
