"""A model of three-address code that shares nothing with mtlc, and random programs for it."""

import re

OPERATORS = ["+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">="]
EDGES = [0, 1, -1, 2, 3, -7, 2**31 - 1, -(2**31), 65536, 46341]


def calculate(operator, a, b):
    if operator == "/":
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    sums = {"+": a + b, "-": a - b, "*": a * b}
    tests = {"==": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}
    return sums[operator] if operator in sums else int(tests[operator])


def parse(text):
    """Words must be separated by spaces. A comment of digits replaces the line's number."""
    code, labels = [], {}
    for number, line in enumerate(text.split("\n"), 1):
        statement, _, comment = line.partition("#")
        words = [int(w) if re.fullmatch(r"-?\d+", w) else w for w in statement.split()]
        if len(words) == 1:
            labels[words[0][:-1]] = len(code)
        elif words:
            code.append((int(comment) if comment.isdigit() else number, words))
    return code, labels


def operands(words):
    return words[2::2] if words[1] == "=" else [] if words[0] == "goto" else words[1:2]


def run(text, limit):
    code, labels = parse(text)
    variables, at, steps = {}, 0, 0
    while at < len(code):
        if steps == limit:
            return {"status": "limit", "value": 0, "steps": steps}
        (line, words), at, steps = code[at], at + 1, steps + 1
        trap = {"status": "trap", "value": 0, "steps": steps, "line": line}
        values = []
        for operand in operands(words):
            if isinstance(operand, str) and operand not in variables:
                return {**trap, "reason": "undefined variable", "variable": operand}
            values.append(variables.get(operand, operand))
        if words[1] != "=" and words[0] == "return":
            return {"status": "return", "value": values[0], "steps": steps}
        if words[1] != "=":
            at = labels[words[-1]] if values != [0] else at
        elif len(values) == 2 and words[3] == "/" and values[1] == 0:
            return {**trap, "reason": "division by zero"}
        else:
            result = calculate(words[3], *values) if len(values) == 2 else values[0]
            variables[words[0]] = (result + 2**31) % 2**32 - 2**31
    return {"status": "fell_off", "value": 0, "steps": steps}


def outcome(result):
    return {key: value for key, value in result.items() if key != "steps"}


def generate(choose, size=None, names=None, tame=False):
    """Jumps go anywhere. Backward ones spend fuel, which makes values that are not constant."""
    size = size or choose.randint(1, 40)
    names = [f"v{i}" for i in range(names or choose.randint(1, 6))]
    label_count = max(1, size // choose.choice([3, 6]))
    places = sorted(choose.randrange(size + 1) for _ in range(label_count))
    set_first = 1 if tame else choose.choice([0.6, 1, 1, 1])
    lines = [f"{n} = {choose.choice(EDGES)}" for n in names if choose.random() < set_first]
    lines += [f"fuel = {size // 20 + 6}"]
    if choose.random() < 0.7 or tame:
        lines += ["warm:", "fuel = fuel - 1"]
        lines += [f"{n} = {n} + fuel" for n in names if choose.random() < 0.5 * set_first]
        lines += [f"more = fuel > {size // 20 + 3}", "if more goto warm"]
    recent = []

    def operand():
        return choose.choice(EDGES if choose.random() < 0.25 else names)

    def statement(at):
        kind, label = choose.random(), choose.randrange(label_count)
        if kind < 0.18 and places[label] <= at and (tame or choose.random() < 0.9):
            return ["fuel = fuel - 1", "more = fuel > 0", f"if more goto L{label}"]
        if kind < 0.14:
            return [f"if {operand()} goto L{label}"]
        if kind < 0.18:
            return [f"goto L{label}"]
        if kind < 0.2 and not tame:
            return [f"return {operand()}"]
        if kind < 0.45:
            return [f"{choose.choice(names)} = {operand()}"]
        if kind > 0.6 or not recent:
            operator = choose.choice(OPERATORS[:3] * 3 + OPERATORS)
            right = choose.choice(EDGES[1:]) if tame and operator == "/" else operand()
            recent.append(f"{operand()} {operator} {right}")
        return [f"{choose.choice(names)} = {choose.choice(recent[-3:])}"]

    label = 0
    for at in range(size + 1):
        while label < label_count and places[label] == at:
            lines.append(f"L{label}:")
            label += 1
        lines += statement(at) if at < size else []
    if tame or choose.random() < 0.9:
        lines.append("sum = 0")
        for name in names if tame else choose.sample(names, choose.randint(1, len(names))):
            lines += ["sum = sum * 31", f"sum = sum + {name}"]
        lines.append("return sum")
    return "\n".join(lines) + "\n"
