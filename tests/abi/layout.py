# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s %{root}/framework/include %{build}/lib/libmtlc.so %S/Inputs/abi-1.txt
"""Inputs/abi-1.txt is the promise: each field's place and type, each constant, each function.

A line there never changes within an ABI major. What the headers gain is added to it.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

include, library, promise = map(Path, sys.argv[1:])
headers = "".join(f"#include <mtlc/{path.name}>\n" for path in sorted(include.glob("mtlc/*.h")))
# These say what is installed, or are no values.
UNPINNED = {"MTLC_LLVM_MAJOR", "MTLC_EXPORT"}


def clang(source, *flags):
    command = ["clang", "-xc", "-", f"-I{include}", *flags]
    return subprocess.check_output(command, input=source, text=True)


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def ours(nodes):
    return [node for node in nodes if node.get("name", "").lower().startswith("mtlc")]


def spelling(node):
    return node["type"]["qualType"]


unit = json.loads(clang(headers, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
typedefs = ours(children(unit, "TypedefDecl"))
functions = ours(children(unit, "FunctionDecl"))

# Each is a line with a %ld, and the C expression that fills it.
numbers = []
for record in children(unit, "RecordDecl"):
    owners = [node["name"] for node in typedefs if record["id"] in json.dumps(node)]
    fields = children(record, "FieldDecl")
    if not owners or not fields:
        continue
    name = owners[0]
    for field in fields:
        line = f"{name}.{field['name']} at %ld: {spelling(field)}"
        numbers.append((line, f"offsetof({name}, {field['name']})"))
    # Only a struct that states its own size may grow.
    if not any(field["name"] == "size" and spelling(field) == "uint32_t" for field in fields):
        numbers.append((f"sizeof({name}) = %ld", f"sizeof({name})"))
for enum in children(unit, "EnumDecl"):
    for constant in ours(children(enum, "EnumConstantDecl")):
        numbers.append((f"{constant['name']} = %ld", constant["name"]))

calls = "".join(f'printf("{line}\\n", (long){value});\n' for line, value in numbers)
clang(f"{headers}#include <stdio.h>\nint main(void) {{\n{calls}}}\n", "-o", "facts")
facts = subprocess.check_output(["./facts"], text=True).splitlines()
facts += [
    f"typedef {node['name']}: {spelling(node)}"
    for node in typedefs
    if not re.fullmatch(r"(struct|enum) \w+", spelling(node))
]
facts += [f"{node['name']}: {spelling(node)}" for node in functions]
macros = re.findall(r"^#define (MTLC_\w+) (\S.*)", clang(headers, "-E", "-dM"), re.MULTILINE)
facts += [f"#define {name} {value}" for name, value in macros if name not in UNPINNED]

dynamic = subprocess.check_output(["llvm-readelf", "-d", library], text=True)
facts.append("soname " + re.search(r"soname: \[(.*)\]", dynamic)[1])
symbols = ["llvm-nm", "-D", "--defined-only", "--just-symbol-name", library]
exported = set(subprocess.check_output(symbols, text=True).split())
declared = {node["name"] for node in functions}
assert exported == declared, f"not both declared and exported: {exported ^ declared}"

pinned = promise.read_text().splitlines()
broken = [line for line in pinned if line not in facts]
assert not broken, "this breaks the ABI; these no longer hold:\n" + "\n".join(broken)
gained = [line for line in facts if line not in pinned]
Path("gained.txt").write_text("".join(f"{line}\n" for line in gained))
assert not gained, f"to promise what is new, run: cat {Path.cwd()}/gained.txt >> {promise}"
