"""From the rewrites that synthesis found in real code, to rules.

A rewrite that paid more than once is made more general a step at a time: it loses operations,
conditions and flags, its numbers become named constants, and its widths become letters. A step is
kept only if the prover accepts the result. The steps of all rewrites are proven in batches.
"""

import hashlib
import itertools
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus import run
from rewrite_survey import Function
from rewrite_terms import Rule, Term, apply, number, read_rule, signed

HEADER = "mtlc-rules 1\n"
PREFACE = """\
# Rewrites that were mined from real programs, made general, and proven. Training writes this file.
# To prove it again: mtlc-run check-rules rules.txt
#
# NAME [WIDTHS, WIDTHS...] SOURCE if CONDITION, CONDITION... => TARGET
#
# Small letters stand for any value, and capitals for any constant. After a colon comes a width.
"""
WIDTHS = (8, 16, 32, 64)
# A tenth of what the check of the finished file allows, to leave room for other solvers.
PROOF_BUDGET = 2_000_000
MAX_OPERATIONS = 14
MAX_EXAMPLES = 2
MAX_FORMULAS = 3
# Larger changes in a function's size are the register allocator's luck, not the rewrite's merit.
MOST_CREDIT = 10

ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "mul": operator.mul,
    "shl": lambda a, b: a << b % 64,
    "lshr": lambda a, b: a >> b % 64,
    "udiv": lambda a, b: a // max(b, 1),
}

# The operands with which an operation changes nothing, or forgets its other operand.
IDLE = {op: (0, -1) if op in ("and", "or") else (0,) for op in ARITHMETIC}
IDLE |= {"mul": (0, 1, -1), "udiv": (0, 1, -1)}

# Yields a rule without its name, and is told whether all its widths are proven.
Steps = Generator[str, bool, Rule]


@dataclass
class Tally:
    """What came of a rewrite in the places where it was measured."""

    savings: list[int] = field(default_factory=list)
    projects: set[str] = field(default_factory=set)  # in which it won

    def add(self, function: Function, saved: int) -> None:
        self.savings.append(max(-MOST_CREDIT, min(MOST_CREDIT, saved)))
        if saved > 0:
            self.projects.add(function.project.name)

    @property
    def wins(self) -> int:
        return sum(saved > 0 for saved in self.savings)

    def pays(self, least_projects: int = 1) -> bool:
        is_common = self.wins >= 2 and len(self.projects) >= least_projects
        return is_common and sum(self.savings) > len(self.savings) / 4


def inputs_of(term: Term) -> set[Term]:
    return {part for part in term.walk() if part.is_input}


def cut(rule: Rule, part: Term) -> Rule | None:
    """With an input in the place of the part. Facts about what is gone go too."""
    used = {term.op for term in rule.walk()}
    letter = next(letter for letter in "zyxwvutsrqponmlk" if letter not in used)
    rule = rule.swap({part: Term(letter, part.width)})
    known = inputs_of(rule.source)
    facts = tuple(fact for fact in rule.facts if inputs_of(fact) <= known)
    return replace(rule, facts=facts).renamed() if inputs_of(rule.target) <= known else None


def operations(rule: Rule) -> list[Term]:
    """Those of the source but its root, outermost first."""
    return list(dict.fromkeys(part for part in rule.source.walk() if part.args))[1:]


def inner(rule: Rule) -> Rule | None:
    """Without a last operation that the source and the target share."""
    source, target = rule.source, rule.target
    old = [arg for arg in source.args if arg not in target.args]
    new = [arg for arg in target.args if arg not in source.args]
    if source.op != target.op or len(set(old)) != 1 or len(set(new)) != 1 or not old[0].args:
        return None
    known = inputs_of(old[0])
    facts = tuple(fact for fact in rule.facts if inputs_of(fact) <= known)
    fits = old[0].width == new[0].width and inputs_of(new[0]) <= known
    return Rule(old[0], facts, new[0]).renamed() if fits else None


def core(rule: Rule) -> Rule:
    """Without the parts that the target merely keeps."""
    for part in operations(rule):
        if part in rule.target.walk() and (smaller := cut(rule, part)):
            return core(smaller)
    return rule.renamed()


def skeleton(rule: Rule) -> str:
    return re.sub(r"\.\w+|-?\d+(?=:)|:\d\d+|:8", "", replace(core(rule), facts=()).text())


def all_ones(bits: int, width: int, rule: Rule) -> Term:
    """In terms of the rule's widths where it can be, so that it changes along with them."""
    widths = {term.width for term in rule.walk()}
    whole = next((w for w in (bits, bits + 1) if w in widths and 1 < w <= width), None)
    if whole is None:
        return number((1 << bits) - 1, width)
    ones = number(-1, whole)
    ones = ones if whole == bits else apply("lshr", ones, number(1, whole))
    return ones if whole == width else Term("zext", width, (ones,))


def with_ceilings(rule: Rule, input_bits: Sequence[int]) -> Rule:
    """Adds what was known of each input's size, rounded up to the next usual bound."""
    facts = list(rule.facts)
    for term in sorted(inputs_of(rule.source), key=lambda term: term.op):
        bits = input_bits[ord(term.op) - ord("a")]
        bound = next(bound for bound in (1, 7, 8, 15, 16, 31, 32, 63, 64) if bits <= bound)
        if bound < term.width:
            facts.append(apply("ule", term, all_ones(bound, term.width, rule)))
    known = inputs_of(rule.source)
    return replace(rule, facts=tuple(fact for fact in facts if inputs_of(fact) <= known))


def smaller_rules(rule: Rule) -> Iterator[Rule]:
    yield from filter(None, [inner(rule)])
    for fact in rule.facts:
        yield replace(rule, facts=tuple(other for other in rule.facts if other != fact))
    yield from filter(None, (cut(rule, part) for part in operations(rule)))
    for part in dict.fromkeys(rule.walk()):
        for flag in part.flags:
            yield rule.swap({part: replace(part, flags=tuple(f for f in part.flags if f != flag))})


# A constant, as a term and as the unsigned number that it was in the example.
Known = tuple[Term, int]


def resized(known: Known, width: int) -> list[Known]:
    term, value = known
    if width == term.width:
        return [known]
    if width < term.width:
        return [(Term("trunc", width, (term,)), value % (1 << width))]
    extended = signed(value, term.width) % (1 << width)
    return [(Term("sext", width, (term,)), extended), (Term("zext", width, (term,)), value)]


def formulas(symbol: Known, others: Sequence[Known], wanted: Term) -> list[Term]:
    """Ways to compute a number of the target from a constant of the source, simplest first."""
    width = symbol[0].width
    found = [symbol]
    usual = [(number(value, width), value % (1 << width)) for value in (0, 1, -1)]
    for other in [form for known in others for form in resized(known, width)] + usual:
        for (op, compute), (a, b) in itertools.product(
            ARITHMETIC.items(), ((symbol, other), (other, symbol))
        ):
            if signed(other[1], width) not in IDLE.get(op, ()) or (op == "sub" and b is symbol):
                found.append((apply(op, a[0], b[0]), compute(a[1], b[1]) % (1 << width)))
    found.append((apply("cttz", symbol[0]), (symbol[1] & -symbol[1]).bit_length() - 1))
    value = int(wanted.op) % (1 << wanted.width)
    fitting = [form for known in found for form in resized(known, wanted.width)]
    return [term for term, result in fitting if result == value][:MAX_FORMULAS]


def conditions(symbol: Known, others: Sequence[Known], rule: Rule) -> Iterator[Term]:
    """Those that hold in the example, weakest first."""
    term, value = symbol
    width, zero = term.width, number(0, term.width)
    if not value:
        return
    yield apply("ne", term, zero)
    if signed(value, width) >= 0:
        yield apply("sge", term, zero)
    for other, bound in (form for known in others for form in resized(known, width)[:1]):
        if signed(bound, width) in (0, -1):
            continue
        yield apply("ule" if value <= bound else "ugt", term, other)
        if not value & bound:
            yield apply("eq", apply("and", term, other), zero)
        if 0 < bound < width and not value % (1 << bound):
            yield apply("eq", apply("shl", apply("lshr", term, other), other), term)
    for narrow in sorted({t.width for t in rule.walk() if 1 < t.width <= width}, reverse=True):
        for bits in (narrow, narrow - 1):
            if bits < width and value < 1 << bits:
                yield apply("ule", term, all_ones(bits, width, rule))
    for step in (-1, 1):
        if not value & (value + step):
            yield apply("eq", apply("and", term, apply("add", term, number(step, width))), zero)


def with_symbol(rule: Rule, literal: Term, symbols: Sequence[Known]) -> Iterator[Rule]:
    def known(term: Term) -> Known:
        return term, int(term.op) % (1 << term.width)

    symbol = (Term(chr(ord("K") + len(symbols)), literal.width), known(literal)[1])
    numbers = [term for term in dict.fromkeys(rule.source.walk()) if term.is_number]
    others = [*symbols, *(known(term) for term in numbers if term != literal)]
    wanted = [t for t in dict.fromkeys(rule.target.walk()) if t.is_number and t.width > 1]
    choices = [
        [symbol[0], term] if term == literal else [term, *formulas(symbol, others, term)]
        for term in wanted
    ]
    targets = [
        rule.target.swap(dict(zip(wanted, chosen, strict=True)))
        for chosen in itertools.islice(itertools.product(*choices), 2 * MAX_FORMULAS)
    ]
    general = rule.swap({literal: symbol[0]})
    for extra in [(), *((fact,) for fact in conditions(symbol, others, rule))]:
        for target in targets[: MAX_FORMULAS if extra else None]:
            yield Rule(general.source, general.facts + extra, target)


def plain(rule: Rule) -> str:
    return f"[] {rule.text()}"


def shrink(rule: Rule) -> Steps:
    tried = set()
    while smaller := next((r for r in smaller_rules(rule) if r not in tried), None):
        tried.add(smaller)
        if (yield plain(smaller)):
            rule = smaller
    return rule


def name_constants(rule: Rule) -> Steps:
    symbols: list[Known] = []
    for literal in [t for t in dict.fromkeys(rule.source.walk()) if t.is_number and t.width > 1]:
        for general in with_symbol(rule, literal, symbols):
            if (yield plain(general)):
                letter = chr(ord("K") + len(symbols))
                symbols.append((Term(letter, literal.width), int(literal.op) % 2**literal.width))
                rule = general
                break
    return rule.renamed()


def makes_sense(term: Term, widths: dict[int, int]) -> bool:
    """At another width a number may not fit, and a shift may be poison whatever it shifts."""
    width = widths.get(term.width, term.width)
    if term.is_number:
        return signed(int(term.op), width) == int(term.op)
    if term.op in ("shl", "lshr", "ashr") and term.args[1].is_number:
        return int(term.args[1].op) < width
    return term.op != "bswap" or width % 16 == 0


def generalise(example: Rule) -> Generator[str, bool, str | None]:
    for rule in (core(example), example.renamed()):
        if (yield plain(rule)):
            break
    else:
        return None
    rule = yield from shrink(rule)
    rule = yield from name_constants(rule)
    own = tuple(sorted({term.width for term in rule.walk()} - {1}))
    letters = dict(zip(own, "ABCDEFGH", strict=False))
    body = rule.text(letters)
    proven = []
    for widths in sorted({own, *itertools.combinations(WIDTHS, len(own))}):
        changes = dict(zip(own, widths, strict=True))
        choice = " ".join(f"{letters[old]}={new}" for old, new in changes.items())
        if all(makes_sense(t, changes) for t in rule.walk()) and (yield f"[{choice}] {body}"):
            proven.append(choice)
    return f"[{', '.join(proven)}] {body}" if proven else None


def prove(mtlc_run: Path, rules: Sequence[str], work: Path, jobs: int) -> dict[str, bool]:
    path = work / "candidates.txt"
    path.write_text(HEADER + "".join(f"r{i} {rule}\n" for i, rule in enumerate(rules)))
    settings = [f"--set=budget={PROOF_BUDGET}", "--set=strict=false", f"-j{jobs}"]
    verdicts = run([mtlc_run, "check-rules", path, *settings])
    proven = {int(i) for i in re.findall(r"^r(\d+) \[.*\]: proven$", verdicts, re.MULTILINE)}
    return {rule: i in proven for i, rule in enumerate(rules)}


def choose_examples(functions: Sequence[Function]) -> list[Rule]:
    """The commonest winners of each kind of rewrite that pays, best kind first."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    winners: dict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, Rule] = {}
    for function in functions:
        for found in function.proposals:
            if "rewrite" not in found or ":any" in found["rewrite"]:
                continue
            rule = with_ceilings(read_rule(found["rewrite"]), found["input_bits"])
            if len(operations(rule)) > MAX_OPERATIONS or not inputs_of(rule.target) <= inputs_of(
                rule.source
            ):
                continue
            tallies[kind := skeleton(rule)].add(function, found["saved"])
            if found["saved"] > 0:
                text = replace(core(rule), facts=()).text()
                winners[kind][text] += 1
                examples.setdefault(text, rule)
    kinds = [kind for kind in tallies if tallies[kind].pays()]
    kinds.sort(key=lambda kind: -sum(tallies[kind].savings))
    return [examples[text] for kind in kinds for text, _ in winners[kind].most_common(MAX_EXAMPLES)]


def mine(functions: Sequence[Function], mtlc_run: Path, work: Path, jobs: int) -> dict[str, str]:
    """Gives each rule by its name."""
    verdicts: dict[str, bool] = {}
    steps = [generalise(example) for example in choose_examples(functions)]
    asking = {index: next(step) for index, step in enumerate(steps)}
    results: dict[int, str | None] = {}
    while asking:
        verdicts |= prove(mtlc_run, list(dict.fromkeys(asking.values())), work, jobs)
        for index in list(asking):
            try:
                while asking[index] in verdicts:
                    asking[index] = steps[index].send(verdicts[asking[index]])
            except StopIteration as end:
                results[index] = end.value
                del asking[index]
    rules = {}
    for rule in filter(None, (results[index] for index in sorted(results))):
        root = re.split(r"[.:(]", rule.split("] ")[1])[0]
        rules[f"{root}-{hashlib.sha256(rule.encode()).hexdigest()[:6]}"] = rule
    return rules


def tally_rules(functions: Sequence[Function]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for function in functions:
        for proposal in function.proposals:
            if "rule" in proposal:
                tallies[proposal["rule"]].add(function, proposal["saved"])
    return tallies


def rules_text(rules: dict[str, str], tallies: dict[str, Tally] | None = None) -> bytes:
    text = PREFACE + HEADER
    for name, rule in rules.items():
        if tallies:
            tally = tallies[name]
            text += f"\n# Smaller in {tally.wins} of {len(tally.savings)} places"
            text += f", in {', '.join(sorted(tally.projects))}.\n"
        text += f"{name} {rule}\n"
    return text.encode()
