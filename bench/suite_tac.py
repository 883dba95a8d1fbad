"""Three-address code: the interpreter's pace, and how the optimizer's cost grows."""

import random
from collections.abc import Callable, Iterator

from harness import Bench, Command, print_table

STEPS = 400_000_000
Shape = Callable[[random.Random, int], Iterator[str]]


def assignment(choose: random.Random, variables: int) -> str:
    left, right, result = (f"v{choose.randrange(variables)}" for _ in range(3))
    operator = choose.choice(["+", "-", "*", "<", "=="])
    return choose.choice(
        [f"{result} = {left} {operator} {right}"] * 5
        + [f"{result} = {left} {operator} {choose.randint(1, 9)}"] * 3
        + [f"{result} = {left}", f"{result} = {choose.randint(0, 99)}"]
    )


def jump(choose: random.Random, variables: int, label: int) -> str:
    return f"c = v{choose.randrange(variables)} < n\nif c goto L{label}"


def straight(choose: random.Random, variables: int) -> Iterator[str]:
    for _ in range(7 * variables):
        yield assignment(choose, variables)


def jumping(choose: random.Random, variables: int, reach: int) -> Iterator[str]:
    blocks = variables
    for block in range(blocks):
        yield f"L{block}:"
        for _ in range(4):
            yield assignment(choose, variables)
        target = min(blocks - 1, max(0, block + choose.randint(-reach // 2, reach)))
        yield jump(choose, variables, target)


def structured(choose: random.Random, variables: int) -> Iterator[str]:
    """Loops and conditions, nested up to four deep."""
    closers: list[str] = []
    for label in range(variables):
        condition = jump(choose, variables, label)
        pair = choose.choice([(f"L{label}:", condition), (condition, f"L{label}:")])
        yield pair[0]
        closers.append(pair[1])
        for _ in range(4):
            yield assignment(choose, variables)
        while closers and (len(closers) == 4 or choose.random() < 0.5):
            yield closers.pop()
    yield from reversed(closers)


SHAPES: dict[str, Shape] = {
    "no jumps": straight,
    "nested loops and conditions": structured,
    "jumps to nearby labels": lambda choose, variables: jumping(choose, variables, 4),
    "jumps to any label": lambda choose, variables: jumping(choose, variables, variables),
}


def program(shape: Shape, variables: int) -> str:
    """Ten lines a variable. Half of them start unknown, and the result needs them all."""
    lines = ["n = 0", "count:", "n = n + 1", "c = n < 3", "if c goto count"]
    lines += [f"v{i} = {'n + ' * (i % 2)}{i}" for i in range(variables)]
    lines += shape(random.Random(1), variables)
    for i in range(variables):
        lines += ["n = n * 31", f"n = n + v{i}"]
    return "\n".join([*lines, "return n\n"])


def run(bench: Bench) -> None:
    rows = []
    for name, shape in SHAPES.items():
        commands = {}
        for variables in (10_000, 100_000):
            path = bench.work / f"{variables}.ir"
            path.write_text(program(shape, variables))
            commands[str(variables)] = Command([bench.mtlc_run, "tac-optimize", path])
        small, large = bench.race(commands).values()
        figures = [f"{small.wall:.2f}", f"{large.wall:.2f}", f"{large.wall / small.wall:.1f}"]
        rows.append([name, *figures, f"{large.peak:.0f}"])
    print_table("tac-optimize", ["Shape", "100,000 lines, s", "1,000,000, s", "Ratio", "MiB"], rows)

    path = bench.work / "loop.ir"
    body = "x = x * 31\nx = x + i\nq = x / 7\nc = q < 0\nif c goto skip\nx = x - q\nskip:\n"
    path.write_text(f"x = 1\ni = 0\nloop:\n{body}i = i + 1\ngoto loop\n")
    command = Command([bench.mtlc_run, "tac-run", path, f"--set=limit={STEPS}"])
    seconds = bench.race({"mtlc": command})["mtlc"].wall
    row = ["arithmetic, with an unpredictable branch", f"{STEPS / seconds / 1e6:.0f}"]
    print_table("tac-run", ["Loop", "Million steps a second"], [row])
