"""Fails if a device function of nvcc's can be called with a prelude, but has another type there.

Usage: signatures.py CLANG_FLAG...  A call that does not compile is no harm, so it is left out.
"""

import re
import subprocess
import sys
from pathlib import Path

DECLARATION = r"__attribute__\(\(device\)\)([\w\s*]+?)\b(\w+)\s*\(([^()]*)\)"
OTHER_ATTRIBUTE = r"__attribute__\s*\(\((?!device\)\))(?:[^()]|\([^()]*\))*\)\)"
NOISE = OTHER_ATTRIBUTE + r"|^#.*|\b(static|extern|inline|__inline__|constexpr)\b"
# What has no address, what no device has, and launches from the device.
LEFT_OUT = r"operator|__nvvm|__syncthreads\(|long double|__cudaCDP"
LEAST_CHECKED = 1000


def declarations():
    Path("empty.cu").write_text("")
    text = subprocess.check_output(["nvcc", "-E", "-arch=sm_90", "empty.cu"], text=True)
    found = re.findall(DECLARATION, re.sub(NOISE, " ", text, flags=re.MULTILINE))
    return sorted(
        {
            (" ".join(result.split()), name, " ".join(re.sub("=[^,]*", "", parameters).split()))
            for result, name, parameters in found
            if result.strip() and not re.search(LEFT_OUT, f"{result} {name}({parameters})")
        }
    )


def compiles(lines):
    Path("all.cu").write_text("\n".join(lines))
    command = ["clang", "-fsyntax-only", "-w", "-ferror-limit=0", "-fno-spell-checking"]
    command += ["--cuda-device-only", "--offload-arch=sm_90", "-nocudalib", *sys.argv[1:], "all.cu"]
    said = subprocess.run(command, check=False, capture_output=True, text=True).stderr
    failed = {int(line) for line in re.findall(r"(?m)^all\.cu:(\d+):\d+: error", said)}
    return [number not in failed for number in range(1, len(lines) + 1)]


found = declarations()
lines = []
for i, (result, name, parameters) in enumerate(found):
    arguments = ", ".join(re.findall(r"[ *](\w+) ?(?:,|$)", parameters))
    lines.append(f"__device__ void call{i}({parameters}) {{ {name}({arguments}); }}")
    lines.append(f"__device__ void take{i}() {{ {result} (*p)({parameters}) = {name}; }}")
fine = compiles(lines)
checked = [(each, fine[2 * i + 1]) for i, each in enumerate(found) if fine[2 * i]]
wrong = [each for each, same in checked if not same]
print(len(checked), "checked", *wrong, sep="\n")
sys.exit(bool(wrong) or len(checked) < LEAST_CHECKED)
