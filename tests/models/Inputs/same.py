"""Checks that a program, turned into C and built with gcc, does what clang's build of it does."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--optimize", action="store_true", help="run opt first")
parser.add_argument("--library", action="store_true", help="link the real libstdc++")
parser.add_argument("--one-shape", action="store_true", help="leave out the flat shape")
parser.add_argument("--runs", type=int, default=1, help="each with one argument more")
parser.add_argument("source")
parser.add_argument("flags", nargs="*")
options = parser.parse_args()
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def limit_time():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def outcomes(program):
    runs = (
        subprocess.run([program, *["x"] * count], capture_output=True, preexec_fn=limit_time)
        for count in range(options.runs)
    )
    return [(run.returncode, run.stdout.decode(errors="replace")) for run in runs]


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    program, translated, pipeline = folder / "program", folder / "out.c", folder / "to-c.yaml"
    compiler = "clang++" if options.source.endswith(".cpp") else "clang"
    subprocess.run(
        [compiler, "-w", *options.flags, options.source, "-o", program, "-lm"], check=True
    )
    wanted = outcomes(program)
    assert all(printed for _, printed in wanted), "the program must print something"
    for flatten in ["false"] if options.one_shape else ["false", "true"]:
        pipeline.write_text(
            f"stages: [frontend, {'opt, ' * options.optimize}"
            f"{{use: emit-c, with: {{externalize_std: false, flatten: {flatten}}}}}]\n"
        )
        translate = ["mtlc-run", pipeline, options.source, "-o", translated, "--", "-w"]
        subprocess.run(translate + options.flags, check=True)
        libraries = ["-lm"] + ["-lstdc++"] * options.library
        subprocess.run(["gcc", "-w", translated, "-o", program, *libraries], check=True)
        for count, (got, right) in enumerate(zip(outcomes(program), wanted, strict=True)):
            if got != right:
                sys.exit(
                    f"flatten={flatten}, {count} arguments: exit {got[0]} after\n{got[1]}\n"
                    f"but the original has exit {right[0]} after\n{right[1]}"
                )
