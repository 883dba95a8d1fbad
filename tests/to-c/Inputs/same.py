"""same.py [--pipeline FILE] [--quick] SOURCE... [-- FLAGS]: the C behaves as the source does.

Each shape of the output is built in several ways, with no warning, and must print and exit as the
source does when clang builds it. The structured C is left in out.c, and the flat C in flat.c.
"""

import argparse
import os
import subprocess
import sys

SANITIZE = ["-fsanitize=undefined,address", "-fno-sanitize-recover=all"]
BUILDS = {
    "out.c": [["gcc", "-O2"], ["clang", "-O2"], ["gcc", *SANITIZE]],
    "flat.c": [["gcc"]],
}


def behaviour(build):
    subprocess.run([*build, "-o", "program", "-lm"], check=True)
    options = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    run = subprocess.run(["prlimit", "--cpu=20", "./program"], capture_output=True, env=options)
    return run.returncode, run.stdout.decode(errors="replace"), run.stderr.decode(errors="replace")


def compare(sources, flags=(), pipeline="to-c", quick=False):
    expected = behaviour(["clang", "-w", "-ffp-contract=off", *sources, *flags])
    assert expected[0] >= 0 and expected[1], expected
    for output, builds in BUILDS.items():
        settings = [
            "--set",
            "externalize_std=false",
            "--set",
            f"flatten={output == 'flat.c'}".lower(),
        ]
        command = ["mtlc-run", pipeline, *sources, "-o", output, *settings]
        subprocess.run([*command, "--", "-w", *flags], check=True)
        for build in builds[:1] if quick else builds:
            found = behaviour([*build, "-w" if quick else "-Werror", output])
            assert found == expected, (output, build, found, expected)


if __name__ == "__main__":
    words, _, rest = "\0".join(sys.argv[1:]).partition("\0--\0")
    parser = argparse.ArgumentParser()
    parser.add_argument("--pipeline", default="to-c")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("sources", nargs="+")
    given = parser.parse_args(words.split("\0"))
    compare(given.sources, rest.split("\0") if rest else [], given.pipeline, given.quick)
