"""One build, asked for through each of the three interfaces."""

import json
import os
import subprocess
from pathlib import Path

INTERFACES = ["mtlc-run", "mtlc-cc", "api"]
CLIENT = Path("client").resolve()
PROGRAM = "int main(void) { return 42; }\n"

SCRATCH = Path("tmp").resolve()
SCRATCH.mkdir(exist_ok=True)
os.environ["TMPDIR"] = str(SCRATCH)
Path("main.c").write_text(PROGRAM)


def command(interface, output, *flags, inputs=("main.c",)):
    if interface == "mtlc-run":
        return ["mtlc-run", "native", *inputs, "-o", output, "--", *flags]
    if interface == "mtlc-cc":
        return ["mtlc-cc", *inputs, "-o", output, *flags]
    pipeline = {"inputs": [path.replace("${", "$${") for path in inputs], "stages": ["native"]}
    Path("api.yaml").write_text(json.dumps(pipeline, ensure_ascii=False))
    return [CLIENT, "api.yaml", output, *flags]


def cached(folder="cache"):
    return {"MTLC_NO_CACHE": "0", "MTLC_CACHE_DIR": folder}


def run(words, codes=(0,), says="", env=None, **options):
    """Checks the exit code, the message, and that nothing is left lying about. A variable that is
    None is unset."""
    variables = {k: v for k, v in (os.environ | (env or {})).items() if v is not None}
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(words, env=variables, stderr=subprocess.PIPE, **options)
    said = done.stderr.decode(errors="replace")
    assert done.returncode in codes and says in said, (words, done.returncode, said[:1000])
    assert says or not said, (words, said[:1000])
    left = [*SCRATCH.iterdir(), *Path().rglob(".mtlc-*")]
    assert not left, (words, left)
    return done.stdout


def fails(words, says, keeps, **options):
    before = Path(keeps).read_bytes()
    run(words, (1, 2), says, **options)
    assert Path(keeps).read_bytes() == before, words


def runs_right(program):
    assert subprocess.run([os.path.abspath(program)]).returncode == 42, program


def script(path, text):
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
    return os.path.abspath(path)
