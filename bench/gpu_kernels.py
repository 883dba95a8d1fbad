"""How to launch each kernel in bench/kernels. The benchmarks and the tests share this."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "kernels"
EACH_ELEMENT = "grid=(n + 255) / 256; block=256"
STRIDED = "grid=(n + 4095) / 4096; block=256"
SQUARE = "grid=(n + 15) / 16; grid=(n + 15) / 16; block=16; block=16"


@dataclass(frozen=True)
class Kernel:
    """`n` is always the first argument. Its sizes are for a test, a CPU and a GPU."""

    name: str
    args: str
    shape: str
    sizes: tuple[int, int, int]

    def options(self, n: int) -> list[str]:
        """The arguments for mtlc-launch."""
        args = [f"args={arg}" for arg in [f"int n = {n}", *self.args.split("; ")]]
        return [f"kernel={self.name}", *args, *self.shape.split("; ")]


KERNELS = [
    Kernel(
        "saxpy",
        "float a = 2.5; float x[n] = random(); float y[n] = random()",
        EACH_ELEMENT,
        (300, 1 << 21, 1 << 25),
    ),
    Kernel(
        "reduce",
        "float x[n] = random(); float sums[(n + 4095) / 4096]",
        STRIDED,
        (4200, 1 << 21, 1 << 25),
    ),
    Kernel(
        "scan",
        "int x[n] = 200 * random() - 100; int sums[n]",
        EACH_ELEMENT,
        (300, 1 << 20, 1 << 25),
    ),
    Kernel(
        "histogram",
        "uchar bytes[n] = 256 * random(); uint counts[256]",
        STRIDED,
        (4200, 1 << 19, 1 << 26),
    ),
    Kernel(
        "matmul",
        "float a[n * n] = random(); float b[n * n] = random(); float c[n * n]",
        SQUARE,
        (32, 256, 2048),
    ),
    Kernel("transpose", "float in[n * n] = i; float out[n * n]", SQUARE, (21, 1024, 4096)),
    Kernel("stencil", "float in[n * n] = random(); float out[n * n]", SQUARE, (21, 768, 4096)),
    Kernel(
        "nbody",
        "float4 bodies[n] = random(); float4 pulls[n]",
        "grid=n / 64; block=64",
        (128, 2048, 32768),
    ),
    Kernel(
        "softmax",
        "float in[n * n] = 8 * random() - 4; float out[n * n]",
        "grid=n; block=64",
        (70, 512, 4096),
    ),
    Kernel("collatz", "uint out[n]", EACH_ELEMENT, (300, 1 << 15, 1 << 22)),
    Kernel(
        "options",
        "float2 terms[n] = 0.8 + random(); float prices[n]",
        EACH_ELEMENT,
        (300, 1 << 15, 1 << 24),
    ),
]
# Those that bench/kernels/built.c also makes.
BUILT = ["saxpy", "reduce", "histogram", "collatz", "options"]


def read_launch(source: Path) -> list[str]:
    """The arguments for mtlc-launch, from the two comments at the top of a kernel's file."""
    args, launch = (line.split(": ", 1)[1] for line in source.read_text().splitlines()[:2])
    return [*(f"args={arg}" for arg in args.split("; ")), *launch.split("; ")]


def build_reference(folder: Path) -> Path:
    library = folder / "reference.so"
    words: list[str | Path] = ["cc", "-O2", "-shared", "-fPIC", SOURCES / "reference.c"]
    subprocess.run([*words, "-o", library, "-lm"], check=True)
    return library


def assemble(ptx: Path, arch: str) -> tuple[int, int]:
    """The registers that ptxas gives a kernel, and the bytes that it spills."""
    words: list[str | Path] = ["ptxas", "-v", "-arch", arch, ptx, "-o", ptx.with_suffix(".cubin")]
    said = subprocess.run(words, check=True, capture_output=True, text=True).stderr
    registers = max(map(int, re.findall(r"Used (\d+) registers", said)))
    return registers, sum(map(int, re.findall(r"(\d+) bytes spill", said)))


def best_times(launcher: Path, module: Path, options: list[str], work: Path) -> tuple[float, float]:
    """The milliseconds of a kernel and of its baseline. A wrong result raises an error."""
    metrics = work / "metrics"
    words: list[str | Path] = [launcher, module, f"metrics={metrics}", *options]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    found = dict(line.split() for line in metrics.read_text().splitlines())
    return int(found["kernel_best_ns"]) / 1e6, int(found["baseline_best_ns"]) / 1e6
