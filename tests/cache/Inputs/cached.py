"""What the cache's tests share."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path


def write(path, text):
    """Keeps the old modification time, as `cp -p` and `git checkout` may."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    path.write_text(text)
    if old:
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    settle()


def settle():
    """A file is not trusted within the clock tick in which it changed."""
    time.sleep(0.02)


def run(*words, code=0, env=None, **options):
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == code, (words, done.returncode, done.stderr)
    return done


def entries():
    return sorted(Path("cache/entries").glob("*.[0-3]"))


def steps_computed(pipeline, *words, flags=(), env=None):
    """The names of the steps that a run did not find in the cache, once for each call."""
    run("mtlc-run", pipeline, *words, "--trace", "trace.json", "--", *flags, env=env)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return [event["name"] for event in events if not event["args"].get("cached")]


def loads_llvm(*words):
    return "libLLVM" in run("mtlc-run", *words, env={"LD_DEBUG": "files"}).stderr


def same_as_fresh(pipeline, *words, flags=(), env=None, output="out"):
    """Builds by the whole run's entry, by the steps' entries and with no cache."""
    results = []
    for extra in [[], [], ["--trace", os.devnull], ["--no-cache"]]:
        Path(output).unlink(missing_ok=True)
        done = run("mtlc-run", pipeline, *words, "-o", output, *extra, "--", *flags, env=env)
        results.append((Path(output).read_bytes(), done.stdout, done.stderr))
    assert all(result == results[-1] for result in results), [r[1:] for r in results]
    return results[0]


def clear():
    shutil.rmtree("cache", ignore_errors=True)
