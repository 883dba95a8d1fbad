"""agree.py [--on TARGET] SOURCE... [-- FLAG...]

Builds a program with gcc, with clang, and with mtlc in several ways, and runs each. All must exit
with 0 and print the same, which is then printed.
"""

import subprocess
import sys
from pathlib import Path

SHRED = [str(Path(__file__).with_name("shred.yaml"))]
UNINLINED = [*SHRED, "--set", "inline_size=0", "--set", "level=O0"]
SHRED_COFF = [*SHRED, "--set", f"emitter={Path(__file__).with_name('coff.yaml')}"]
MIXED = [str(Path(__file__).with_name("mixed.yaml"))]
QUICK = [["quick"], ["quick", "--set", "level=1"]]
STATIC = ["--set", "static=true"]
PIPELINES = {
    "host": [["native"], ["clang-O2"], SHRED, UNINLINED, MIXED, *QUICK],
    "arm64": [["arm64"], [*SHRED, "--set", "emitter=emit-arm64", *STATIC]],
    "windows": [["windows"], [*SHRED_COFF, *STATIC]],
}
RUNNERS = {"host": [], "arm64": ["qemu-aarch64"], "windows": ["wine"]}


def output_of(command, runner=(), timeout=None):
    subprocess.run(command, check=True)
    result = subprocess.run([*runner, "./agree.exe"], capture_output=True, timeout=timeout)
    assert result.returncode == 0, (command, result)
    return result.stdout.replace(b"\r\n", b"\n")


def agree(sources, flags, target="host", timeout=None):
    """`timeout` is for the first reference alone, to weed out programs that never end."""
    is_cxx = any(source.endswith(".cpp") for source in sources)
    gcc, clang = ["g++", "clang++"] if is_cxx else ["gcc", "clang"]
    common = [*sources, "-o", "agree.exe"]
    expected = output_of([gcc, "-w", "-O1", *common, *flags], timeout=timeout)
    assert output_of([clang, "-w", "-O2", *common, *flags]) == expected, "gcc and clang differ"
    for pipeline in PIPELINES[target]:
        command = ["mtlc-run", *pipeline, *common, "--verify-each", "--", *flags]
        got = output_of(command, RUNNERS[target])
        assert got == expected, (command, got, expected)
    return expected


if __name__ == "__main__":
    words = sys.argv[1:] + ([] if "--" in sys.argv else ["--"])
    target, words = (words[1], words[2:]) if words[0] == "--on" else ("host", words)
    divider = words.index("--")
    sys.stdout.buffer.write(agree(words[:divider], words[divider + 1 :], target))
