# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s %S/Inputs/rules/*.txt
# UNSUPPORTED: sanitized
"""Rewrites of every kind, each with its verdict.

A rule is three lines: its verdicts and signature, the source, and the target. A second verdict is
for the rewrite backwards. `T=type` abbreviates a type. In a body `;` ends a line, and an
instruction in parentheses stands for its result. Lines that start with `+` go into the module."""

import re
import sys
from pathlib import Path

from verdicts import check

OPCODES = """add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp fcmp select trunc zext
sext fneg fadd fsub fmul fdiv frem fpext fptrunc fptosi fptoui sitofp uitofp bitcast ptrtoint
inttoptr freeze load getelementptr call extractelement insertelement shufflevector extractvalue
insertvalue va_arg"""
NESTED = re.compile(rf"(?<= )\((?:{'|'.join(OPCODES.split())}) (?:[^()]|(?<! )\([^()]*\))*\)")


def function(name, signature, body):
    lines = []
    for line in body.split("; "):
        while inner := NESTED.search(line):
            result = f"%t{len(lines)}"
            lines.append(f"{result} = {inner[0][1:-1]}")
            line = line[: inner.start()] + result + line[inner.end() :]
        lines.append(line)
    return "\n".join([f"define {signature.replace('@', '@' + name, 1)} {{", *lines, "}\n"])


def mistakes(path):
    lines = path.read_text().splitlines()
    text = "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
    rows = [(n, line) for n, line in enumerate(lines, 1) if line and line[0] not in "+#"]
    expected = {}
    for at in range(0, len(rows), 3):
        number, head = rows[at]
        verdicts, kind, signature = re.fullmatch(r"(\S+) (?:T=(<.*?>|\S+) )?(.*)", head).groups()
        parts = [signature, rows[at + 1][1].strip(), rows[at + 2][1].strip()]
        signature, *bodies = (re.sub(r"\bT\b", kind or "T", part) for part in parts)
        for name, verdict in zip(
            [f"{number}", f"{number}.back"], verdicts.split(","), strict=False
        ):
            expected[name] = verdict
            text += function(f"src{name}", signature, bodies[0])
            text += function(f"tgt{name}", signature, bodies[1])
            bodies.reverse()
    found = check(text, f"{path.stem}.ll")
    return [
        f"{path.name}:{name}: not {verdict} but {found[name][0]}\n{found[name][1]}"
        for name, verdict in expected.items()
        if found[name][0] != verdict
    ]


sys.exit("".join(line for path in sys.argv[1:] for line in mistakes(Path(path))) or 0)
