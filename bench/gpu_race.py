#!/usr/bin/env python3
"""Runs and times mtlc's PTX beside nvcc's, on an NVIDIA GPU.

`bench/gpu_race.py --pack DIR` needs mtlc's build and nvcc. It fills DIR with the PTX of both, the
launcher and a copy of this script. `DIR/gpu_race.py` then needs only Python and NVIDIA's driver.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gpu_kernels import KERNELS, SOURCES, best_times, build_reference, read_launch
from harness import Word, geometric_mean, print_table

HERE = Path(__file__).resolve().parent


# Those of "common" lie in bench/kernels itself, and each other set in a folder of its name.
SETS = {
    "common": "Kernels that also have OpenCL and CPU versions",
    "wide": "Other kernels that mtlc was tuned on",
    "fresh": "Kernels that it was not tuned on",
    "features": "Parts of CUDA, which are not timed",
}


def launches_of(kernel_set: str) -> dict[Path, list[str]]:
    if kernel_set == "common":
        return {SOURCES / f"{k.name}.cu": k.options(k.sizes[2]) for k in KERNELS}
    return {source: read_launch(source) for source in sorted((SOURCES / kernel_set).glob("*.cu"))}


def pack(folder: Path, build: Path, arch: str, kernel_sets: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    commands: dict[str, list[Word]] = {
        "mtlc": [build / "bin" / "mtlc-run", "ptx", "--set", f"arch={arch}"],
        "nvcc": ["nvcc", "-w", "-ptx", f"-arch={arch}"],
    }
    packed = {kernel_set: launches_of(kernel_set) for kernel_set in kernel_sets}
    for source in (source for launches in packed.values() for source in launches):
        for name, words in commands.items():
            subprocess.run([*words, source, "-o", folder / f"{source.stem}.{name}.ptx"], check=True)
    by_name = {s: {source.stem: words for source, words in packed[s].items()} for s in packed}
    (folder / "launches.json").write_text(json.dumps(by_name))
    build_reference(folder)
    shutil.copy(build / "bin" / "mtlc-launch", folder)
    for script in ("gpu_race.py", "gpu_kernels.py", "harness.py"):
        shutil.copy(HERE / script, folder)


def race(small: bool, extra: list[str], work: Path) -> list[str]:
    """Returns the kernels that failed. The launcher has said why."""
    failed = []

    def launch(name: str, options: list[str], repeats: int) -> tuple[float, float] | None:
        options = [f"baseline={HERE / name}.nvcc.ptx", *options, f"repeats={repeats}", *extra]
        try:
            return best_times(HERE / "mtlc-launch", HERE / f"{name}.mtlc.ptx", options, work)
        except subprocess.CalledProcessError:
            failed.append(name)
            return None

    packed: dict[str, dict[str, list[str]]] = json.loads((HERE / "launches.json").read_text())
    for kernel in KERNELS if "common" in packed else []:
        # A CPU would take minutes over the sizes that are timed.
        options = [
            *kernel.options(kernel.sizes[0 if small else 1]),
            f"reference={HERE}/reference.so",
        ]
        if small:
            packed["common"][kernel.name] = options
        else:
            launch(kernel.name, options, 1)
    right = [name for name, words in packed.pop("features", {}).items() if launch(name, words, 1)]
    if right:
        print(f"{SETS['features']}, give nvcc's results: {', '.join(right)}.")
    for kernel_set, launches in packed.items():
        rows, ratios = [], []
        for name, options in launches.items():
            if times := launch(name, options, 30):
                ratios.append(times[0] / times[1])
                rows.append([name, f"{times[0]:.4f}", f"{times[1]:.4f}", f"{ratios[-1]:.3f}"])
        if rows:
            rows.append(["geometric mean", "", "", f"{geometric_mean(ratios):.3f}"])
            header = ["kernel", "mtlc ms", "nvcc ms", "ratio"]
            print_table(f"{SETS[kernel_set]}; these match nvcc's results", header, rows)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", type=Path, metavar="DIR", help="fill DIR instead of racing")
    parser.add_argument("--arch", default="sm_80", help="with --pack: the oldest GPU (sm_80)")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="with --pack")
    parser.add_argument("--only", action="append", choices=SETS, help="with --pack: just this set")
    parser.add_argument("--small", action="store_true", help="tiny buffers for the common set")
    parser.add_argument("option", nargs="*", help="for mtlc-launch, such as device=1 or repeats=99")
    arguments = parser.parse_args()
    if not arguments.pack and not (HERE / "mtlc-launch").exists():
        parser.error("there is no PTX here; use --pack DIR, and run DIR/gpu_race.py")
    try:
        if arguments.pack:
            pack(arguments.pack, arguments.build, arguments.arch, arguments.only or list(SETS))
        else:
            with tempfile.TemporaryDirectory() as work:
                failed = race(arguments.small, arguments.option, Path(work))
            if failed:
                print(f"gpu_race: these failed: {', '.join(failed)}", file=sys.stderr)
                return 1
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"gpu_race: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
