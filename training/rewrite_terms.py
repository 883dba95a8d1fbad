"""Expressions and rules, in the notation of the rules file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

TOKEN = re.compile(r"=>|-?\w[\w.]*|[():,]")
TESTS = [
    "eq",
    "ne",
    "ugt",
    "uge",
    "ult",
    "ule",
    "sgt",
    "sge",
    "slt",
    "sle",
    "uaddo",
    "usubo",
    "umulo",
    "saddo",
    "ssubo",
    "smulo",
]
STATED_WIDTH = ["zext", "sext", "trunc", "ucmp", "scmp"]


@dataclass(frozen=True)
class Term:
    """With no operands, `op` is a number, an input's letter, or a constant's capital letter."""

    op: str
    width: int
    args: tuple["Term", ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        return not self.op[0].isalpha()

    @property
    def is_input(self) -> bool:
        return not self.args and self.op.islower()

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def swap(self, changes: Mapping["Term", "Term"]) -> "Term":
        if self in changes:
            return changes[self]
        return replace(self, args=tuple(arg.swap(changes) for arg in self.args))

    def text(self, widths: Mapping[int, str]) -> str:
        text = ".".join([self.op, *self.flags])
        if not self.args or self.op in STATED_WIDTH:
            text += f":{widths.get(self.width, self.width)}"
        if self.args:
            text += f"({', '.join(arg.text(widths) for arg in self.args)})"
        return text


def signed(value: int, width: int) -> int:
    value %= 1 << width
    return value - (1 << width) if width > 1 and value >> (width - 1) else value


def number(value: int, width: int) -> Term:
    return Term(str(signed(value, width)), width)


def apply(op: str, *args: Term) -> Term:
    return Term(op, 1 if op in TESTS else args[-1].width, args)


@dataclass(frozen=True)
class Rule:
    source: Term
    facts: tuple[Term, ...]
    target: Term

    def walk(self) -> Iterator[Term]:
        for part in (self.source, *self.facts, self.target):
            yield from part.walk()

    def swap(self, changes: Mapping[Term, Term]) -> "Rule":
        facts = tuple(fact.swap(changes) for fact in self.facts)
        return Rule(self.source.swap(changes), facts, self.target.swap(changes))

    def renamed(self) -> "Rule":
        """With its letters in the order in which they first occur."""
        names = list(dict.fromkeys(t for t in self.walk() if not t.args and not t.is_number))
        changes = {}
        for is_input, first in ((True, "a"), (False, "K")):
            for i, term in enumerate(term for term in names if term.is_input == is_input):
                changes[term] = Term(chr(ord(first) + i), term.width)
        return self.swap(changes)

    def text(self, widths: Mapping[int, str] | None = None) -> str:
        widths = widths or {}
        facts = ", ".join(fact.text(widths) for fact in self.facts)
        condition = f" if {facts}" if facts else ""
        return f"{self.source.text(widths)}{condition} => {self.target.text(widths)}"


def read_term(tokens: list[str]) -> Term:
    op, *flags = tokens.pop().split(".")
    width = 0
    if tokens and tokens[-1] == ":":
        tokens.pop()
        width = int(tokens.pop())
    args = []
    if tokens and tokens[-1] == "(":
        while tokens.pop() != ")":
            args.append(read_term(tokens))
    return Term(op, width or apply(op, *args).width, tuple(args), tuple(flags))


def read_rule(text: str) -> Rule:
    """From what ml-survey writes, where every width is a number."""
    tokens = TOKEN.findall(text)[::-1]
    source = read_term(tokens)
    facts = []
    while tokens.pop() != "=>":
        facts.append(read_term(tokens))
    return Rule(source, tuple(facts), read_term(tokens))
