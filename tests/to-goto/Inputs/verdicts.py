"""verdicts.py [OPTION]... PROGRAM... [-- CC-FLAG...]

    --pipeline NAME, --set NAME=VALUE    for mtlc-run
    --cbmc=FLAG                          for cbmc
    --with FILE                          a file that the program reads, such as a package's body

Sends each program through to-goto and checks the table's structure. If cbmc is on the PATH, the
properties that fail must be those that the program marks, on those lines, and no others:

    total += a[i]; // FAILS: upper bound

The words after FAILS: must occur in the name or the description of a property that fails on that
line. After FAILS ANYWHERE: they excuse and demand a failure on any line, as in a library's header.

A program with `safe ~ unsafe` in backquotes stands for two. Its safe twin has the left text and
must verify, and its unsafe twin has the right text and must fail as marked. Both keep the file's
name, in the folders safe/ and unsafe/.
"""

import argparse
import json
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import symtab

TWINS = re.compile(r"`([^`]*?) ?~ ?([^`]*)`")
MARK = re.compile(r"FAILS( ANYWHERE)?: *(.*?) *(?:\*/)?$")
VALIDATE = ["--validate-goto-model", "--validate-ssa-equation"]


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def failures(table, flags):
    """The (file name, line, words) of each property that CBMC refutes."""
    command = ["cbmc", str(table), "--json-ui", *VALIDATE, *flags]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_cpu)
    assert run.returncode in (0, 10), f"{command}: {run.stdout[-500:]}{run.stderr[:2000]}"
    messages = json.loads(run.stdout)
    complaints = [m["messageText"] for m in messages if m.get("messageType") == "ERROR"]
    complaints += [m["messageText"] for m in messages if "no body for" in m.get("messageText", "")]
    assert not complaints, (command, complaints)
    found = []
    for result in (result for message in messages for result in message.get("result", [])):
        if result["status"] == "FAILURE":
            place = result.get("sourceLocation", {})
            words = f"{result['property']} {result['description']}"
            found.append((Path(place.get("file", "")).name, int(place.get("line", 0)), words))
    assert bool(found) == (run.returncode == 10), (command, run.stdout[-2000:])
    return found


def marks_of(path):
    """The (file name, line, words) of each mark. The place is None if it may be any."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := MARK.search(line):
            yield (None, None, mark[2]) if mark[1] else (path.name, number, mark[2])


def mismatches(marks, found):
    def is_at(mark, failure):
        return mark[:2] == failure[:2] or (mark[0] is None and mark[2] in failure[2])

    for mark in marks:
        if not any(is_at(mark, failure) and mark[2] in failure[2] for failure in found):
            yield f"did not fail: {mark}"
    for failure in found:
        if not any(is_at(mark, failure) for mark in marks):
            yield f"failed: {failure}"


def variants(program, companions):
    """Each (files, whether the marks hold) that a program stands for."""
    files = [program, *companions]
    if not any(TWINS.search(path.read_text()) for path in files):
        yield files, True
        return
    assert any(any(marks_of(path)) for path in files), f"{program} has a twin, but no FAILS mark"
    for folder, side in [(Path("safe"), r"\1"), (Path("unsafe"), r"\2")]:
        folder.mkdir(exist_ok=True)
        for path in files:
            (folder / path.name).write_text(TWINS.sub(side, path.read_text()))
        yield [folder / path.name for path in files], side == r"\2"


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--pipeline", default="to-goto")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--cbmc", action="append", default=[])
    parser.add_argument("--with", action="append", default=[], dest="companions", type=Path)
    parser.add_argument("programs", nargs="+", type=Path)
    options = parser.parse_args(arguments[:split])
    settings = [word for setting in options.set for word in ("--set", setting)]
    has_cbmc = shutil.which("cbmc") is not None

    wrong = 0
    for program in options.programs:
        for files, marked in variants(program, options.companions):
            table = files[0].with_suffix(".json_symtab")
            command = ["mtlc-run", options.pipeline, files[0], "-o", table, *settings]
            subprocess.run([*command, *arguments[split:]], check=True)
            symtab.check_file(table)
            if not has_cbmc:
                print(f"{files[0]}: well formed; there is no cbmc to give a verdict")
                continue
            marks = [mark for path in files for mark in marks_of(path)] if marked else []
            problems = list(mismatches(marks, failures(table, options.cbmc)))
            verdict = "WRONG" if problems else "fails as marked" if marks else "verifies"
            print(f"{files[0]}: {verdict}", *problems, sep="\n    ", flush=True)
            wrong += bool(problems)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
