"""Does what pages of the manual say, as a reader with an installed mtlc would.

usage: try_pages.py ROOT PREFIX PAGE...

Each page gets one shell, in a folder of its own that has a copy of the examples: those installed
in PREFIX, or for a build tree ROOT's. pages.py lists the marks that a block can have.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from jsonschema import Draft7Validator
from pages import Page

root, prefix, *paths = (Path(word).resolve() for word in sys.argv[1:])
scratch = Path.cwd()
installed = prefix / "share/doc/mtlc/examples"
examples = installed if installed.exists() else root / "examples"
os.environ.update(
    PATH=f"{prefix}/bin:{os.environ['PATH']}",
    PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
    MTLC_CACHE_DIR=str(scratch / "cache"),
    MTLC_CRASH_DIR=str(scratch),
)
os.environ.pop("MTLC_NO_CACHE", None)
schema = Draft7Validator(json.loads((prefix / "share/mtlc/pipeline.schema.json").read_text()))
dev_commands = re.findall(r"^  (\w+)", subprocess.getoutput(f"'{root}/dev' help"), re.MULTILINE)
SHOWN_ONLY = {"text", "json", "cmake", "llvm", "mlir", "ada", "rust"}
# What a piece of C without an #include of its own is compiled inside.
FRAGMENT = """
#include <mlir-c/IR.h>
#include <mtlc/build.h>
#include <mtlc/mtlc.h>
#include <mtlc/stage.h>
void fragment(const MtlcHost *host, MtlcModule *module, MtlcBuilder *builder) {
%s}
"""


def run(command, folder, text=None):
    return subprocess.run(
        command,
        cwd=folder,
        input=text or "",
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def check_links(page):
    for line, link in page.links:
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        if "://" in link:
            continue
        if not target.exists():
            yield line, f"{link} does not exist"
        elif anchor and anchor not in Page(target).anchors:
            yield line, f"{link} has no such heading"


def check_c(block, folder):
    source = block.text if "#include" in block.text else FRAGMENT % block.text
    flags = subprocess.getoutput("pkg-config --cflags mtlc")
    command = ["clang", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", "-xc", "-"]
    done = run(command + shlex.split(flags), folder, source)
    return done.returncode and done.stdout


def check_yaml(block, folder):
    """A list stands for some steps of a pipeline. A reader's own stage gets a stand-in."""
    pipeline = yaml.safe_load(block.text)
    if isinstance(pipeline, list):
        pipeline = {"stages": ["frontend", *pipeline]}
    if error := next(schema.iter_errors(pipeline), None):
        return error.message
    if "from" in block.marks:
        return None
    trial = folder / f"yaml-{block.line}"
    shutil.copytree(root / "examples/words", trial)
    (trial / "examples").symlink_to(folder / "examples")
    if not (scratch / "my-pass.so").exists():
        source = shlex.quote(str(root / "examples/count-calls/count_calls.c"))
        build = f"clang -shared -fPIC {source} -o my-pass.so $(pkg-config --cflags --libs mtlc)"
        subprocess.run(build, shell=True, cwd=scratch, check=True)
    shutil.copy(scratch / "my-pass.so", trial)
    whole = block.text if "stages:" in block.text else json.dumps(pipeline)
    (trial / "pipeline.yaml").write_text(whole)
    done = run(["mtlc-run", "pipeline.yaml", "--dry-run"], trial)
    return done.returncode and done.stdout


def check_sample(block, folder):
    if "from" in block.marks and block.text not in (root / block.marks["from"]).read_text():
        return f"this is not in {block.marks['from']}"
    if block.language == "c" and "from" not in block.marks:
        return check_c(block, folder)
    if block.language == "yaml":
        return check_yaml(block, folder)
    if block.language not in {"sh", "console", "c", *SHOWN_ONLY}:
        return f"a block needs a fence and a known language, not '{block.language}'"
    return None


def commands_of(block):
    """The commands, less those of ./dev, which would test or build all of mtlc again."""
    lines = block.text.replace("\\\n", " ").splitlines()
    if block.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return [
        line
        for line in lines
        if not (line.startswith("./dev ") and line.split()[1] in dev_commands and "&&" not in line)
    ]


def missing_output(block, printed):
    """The first line shown that was not printed in its turn. Runs of spaces are alike."""
    rest = iter(" ".join(line.split()) for line in printed.splitlines())
    for line in block.text.replace("\\\n", " ").splitlines():
        shown = " ".join(line.split())
        pattern = ".*".join(re.escape(piece.strip()) for piece in shown.split("..."))
        is_output = shown not in ("", "...") and not line.startswith("$ ")
        if is_output and not any(re.fullmatch(pattern, each) for each in rest):
            return line
    return None


def check_commands(blocks, folder):
    script, checked = ["set -eo pipefail", f"here={shlex.quote(str(folder))}"], []
    for block in blocks:
        if "file" in block.marks:
            script.append(f"printf %s {shlex.quote(block.text)} > {block.marks['file']}")
        commands = commands_of(block) if block.language in ("sh", "console") else []
        if not commands:
            continue
        # Only the last command of an && list can stop a script, so each line is tested by hand.
        codes = ["0"] * (len(commands) - 1) + [block.marks.get("exits", "0")]
        script.append(f'exec > "$here/{block.line}.out" 2>&1')
        for command, code in zip(commands, codes, strict=True):
            script.append(f"code=0; eval {shlex.quote(command)} || code=$?")
            script.append(f'[ $code = {code} ] || {{ echo "exit code $code"; exit 1; }}')
        checked.append(block)
    failed = run(["bash", "-c", "\n".join(script)], folder).returncode
    reached = [block for block in checked if (folder / f"{block.line}.out").exists()]
    for block in reached:
        printed = (folder / f"{block.line}.out").read_text(errors="replace")
        compared = block.language == "console" and "output varies" not in block.marks
        if failed and block is reached[-1]:
            yield block.line, f"a command failed:\n{printed[-2000:]}"
        elif compared and (line := missing_output(block, printed)):
            yield block.line, f"'{line}' was not printed, but:\n{printed[-2000:]}"
    assert reached or not failed


def check_page(path):
    page, folder = Page(path), scratch / path.stem
    ignored = shutil.ignore_patterns("build", "*.so", "*.o")
    shutil.copytree(examples, folder / "examples", ignore=ignored)
    blocks = [block for block in page.blocks if "not run" not in block.marks]
    yield from check_links(page)
    for block in blocks:
        if fault := check_sample(block, folder):
            yield block.line, fault
    yield from check_commands(blocks, folder)


faults = [f"{path}:{line}: {fault}" for path in paths for line, fault in check_page(path)]
sys.exit("\n".join(faults) or 0)
