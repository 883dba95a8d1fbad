#!/usr/bin/env python3
"""Runs and times mtlc's PTX beside nvcc's, on an NVIDIA GPU.

`bench/gpu_race.py --pack DIR` needs mtlc's build and nvcc. It fills DIR with the PTX of both, the
launcher and a copy of this script. `DIR/gpu_race.py` then needs only Python and NVIDIA's driver.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gpu_kernels import KERNELS, SOURCES, best_times, build_reference
from harness import Word, geometric_mean, print_table

HERE = Path(__file__).resolve().parent


def pack(folder: Path, build: Path, arch: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kernel in KERNELS:
        source = SOURCES / f"{kernel.name}.cu"
        commands: dict[str, list[Word]] = {
            "mtlc": [build / "bin" / "mtlc-run", "ptx", "--set", f"arch={arch}"],
            "nvcc": ["nvcc", "-ptx", f"-arch={arch}"],
        }
        for name, words in commands.items():
            subprocess.run([*words, source, "-o", folder / f"{kernel.name}.{name}.ptx"], check=True)
    build_reference(folder)
    shutil.copy(build / "bin" / "mtlc-launch", folder)
    for script in ("gpu_race.py", "gpu_kernels.py", "harness.py"):
        shutil.copy(HERE / script, folder)


def race(small: bool, extra: list[str]) -> None:
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as work:
        for kernel in KERNELS:
            options = kernel.options(kernel.sizes[0 if small else 2])
            options += [f"baseline={HERE / kernel.name}.nvcc.ptx", f"reference={HERE}/reference.so"]
            module = HERE / f"{kernel.name}.mtlc.ptx"
            ours, theirs = best_times(
                HERE / "mtlc-launch", module, [*options, "repeats=30", *extra], Path(work)
            )
            ratios.append(ours / theirs)
            rows.append([kernel.name, f"{ours:.4f}", f"{theirs:.4f}", f"{ratios[-1]:.3f}"])
    rows.append(["geometric mean", "", "", f"{geometric_mean(ratios):.3f}"])
    header = ["kernel", "mtlc ms", "nvcc ms", "ratio"]
    print_table("PTX on the GPU; every result matches nvcc's and the CPU's", header, rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", type=Path, metavar="DIR", help="fill DIR instead of racing")
    parser.add_argument("--arch", default="sm_80", help="with --pack: the oldest GPU (sm_80)")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="with --pack")
    parser.add_argument("--small", action="store_true", help="use tiny buffers, as a check")
    parser.add_argument("option", nargs="*", help="for mtlc-launch, such as device=1 or repeats=99")
    arguments = parser.parse_args()
    if not arguments.pack and not (HERE / "mtlc-launch").exists():
        parser.error("there is no PTX here; use --pack DIR, and run DIR/gpu_race.py")
    try:
        if arguments.pack:
            pack(arguments.pack, arguments.build, arguments.arch)
        else:
            race(arguments.small, arguments.option)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"gpu_race: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
