"""What the tests of sweeps share. Importing it gives the test a temporary folder and a cache."""

import json
import os
import subprocess
import time
from pathlib import Path

INPUTS = Path(__file__).resolve().parent
TEMPORARY = Path("tmp").resolve()
TEMPORARY.mkdir(exist_ok=True)
os.environ.update(TMPDIR=str(TEMPORARY), MTLC_CACHE_DIR=str(Path("cache").resolve()))
os.environ.pop("MTLC_NO_CACHE", None)


def write(path="sweep.yaml", **pipeline):
    Path(path).write_text(json.dumps(pipeline, ensure_ascii=False))
    return path


def probe(how="${how}", plugin="./probe.so"):
    return {"use": plugin, "with": {"how": how}}


def measure(**options):
    return {"use": "measure", "with": options}


def run(*words, code=0, **options):
    """Gives all that mtlc-run printed, having checked that it left nothing behind."""
    done = subprocess.run(
        ["mtlc-run", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert done.returncode == code, f"exit code {done.returncode} from {words}:\n{done.stdout}"
    assert not list(TEMPORARY.iterdir()), list(TEMPORARY.iterdir())
    return done.stdout


def load(path="results.json"):
    return json.loads(Path(path).read_text())


def sweep(*words, **options):
    """Gives the rows by their values, joined with spaces, and what was printed."""
    printed = run(*words, "--results", "results.json", **options)
    return {" ".join(row["values"].values()): row for row in load()["rows"]}, printed


def take_lines(path):
    """The lines of a log, which then starts afresh."""
    lines = Path(path).read_text().splitlines() if Path(path).exists() else []
    Path(path).unlink(missing_ok=True)
    return lines


def wait_for(condition, process=None):
    while not condition():
        assert process is None or process.poll() is None, "it ended too soon"
        time.sleep(0.01)


def processes_here():
    """Those that run in this test's folder, other than the test and its shell."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            name = (folder / "comm").read_text().strip()
            if (folder / "cwd").resolve() == Path.cwd() and name in ("mtlc-run", "program"):
                found.append(int(folder.name))
        except OSError:
            pass
    return found
