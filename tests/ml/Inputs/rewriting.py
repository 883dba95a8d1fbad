"""What the tests of ml-rewrite share."""

import random
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[2] / "training"))

from rewrite_layout import SHAPES  # noqa: E402
from weights import write_weights  # noqa: E402


def mtlc(*words, status=0):
    """Gives all that the run printed."""
    done = subprocess.run(["mtlc-run", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == status, (words, done)
    return done.stdout + done.stderr


def function_sizes(path):
    symbols = subprocess.check_output(["llvm-nm", "-S", path], text=True)
    return {name: int(size, 16) for size, name in re.findall(r" (\w+) [tTW] (.+)", symbols)}


def counts(report):
    """From the summary line."""
    return {name: int(count) for count, name in re.findall(r"(\d+) (\w+)(?:,| saved)", report)}


def random_tensors(seed, scale):
    dice = random.Random(seed)
    return {
        name: ((rows, 32), [dice.uniform(-scale, scale) for _ in range(rows * 32)])
        for name, rows in SHAPES.items()
    }


def write_eager_model(path):
    """One that expects ten bytes of every proposal, so that all are tried."""
    tensors = random_tensors(0, 0)
    tensors["output"][1][32 * 32] = 10
    write_weights(Path(path), "ml-rewrite", 1, tensors)


if __name__ == "__main__":
    write_eager_model(sys.argv[1])
