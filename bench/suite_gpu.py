"""GPU kernels: SPIR-V's speed on PoCL, and PTX beside nvcc's as far as that needs no GPU.

bench/gpu_race.py times the PTX itself.
"""

import os
import shutil
import subprocess
from pathlib import Path

from gpu_kernels import BUILT, KERNELS, SOURCES, Kernel, assemble, best_times, build_reference
from harness import ROOT, Bench, Command, Word, geometric_mean, print_table

ARCHS = ("sm_80", "sm_90")


def build_with_builder(bench: Bench) -> None:
    """Leaves built.ptx and built.spv in the work folder."""
    program = bench.api_client(SOURCES / "built.c")
    subprocess.run([program, "2", f"{program}.ptx", f"{program}.spv"], check=True)


def time_spirv(bench: Bench, kernels: list[Kernel]) -> None:
    reference = build_reference(bench.work)
    rows, ratios = [], []
    for kernel in kernels:
        source = SOURCES / f"{kernel.name}.cl"
        options = [*kernel.options(kernel.sizes[1]), f"repeats={10 * bench.repeats}"]
        options += [f"reference={reference}", f"baseline={source}"]
        modules = [bench.work / f"{level}.spv" for level in ("O2", "O0")]
        for module in modules:
            words: list[Word] = [bench.mtlc_run, "spirv", source, "-o", module]
            bench.once(Command([*words, "--set", f"level={module.stem}"]))
        modules += [bench.work / "built.spv"] * (kernel.name in BUILT)
        launcher = bench.build / "bin" / "mtlc-launch"
        times = [best_times(launcher, module, options, bench.work) for module in modules]
        cells = [f"{ours / theirs:.2f}" for ours, theirs in times]
        rows.append([kernel.name, f"{times[0][1]:.2f}", *cells, ""][:5])
        ratios.append(times[0][0] / times[0][1])
    rows.append(["geometric mean", "", f"{geometric_mean(ratios):.2f}", "", ""])
    print_table(
        "SPIR-V on PoCL: run time over that of the source; every result matches the CPU's",
        ["kernel", "source ms", "spirv", "unoptimised", "builder"],
        rows,
    )


def ptx_commands(bench: Bench, source: Path, arch: str) -> dict[str, Command]:
    ours, theirs = bench.work / "mtlc.ptx", bench.work / "nvcc.ptx"
    return {
        "mtlc": Command([bench.mtlc_run, "ptx", source, "--set", f"arch={arch}", "-o", ours]),
        "nvcc": Command(["nvcc", "-ptx", f"-arch={arch}", source, "-o", theirs]),
    }


def time_compilation(bench: Bench, kernels: list[Kernel]) -> None:
    rows, ratios = [], []
    for kernel in kernels:
        costs = bench.race(ptx_commands(bench, SOURCES / f"{kernel.name}.cu", ARCHS[0]))
        ours, theirs = costs["mtlc"].wall, costs["nvcc"].wall
        ratios.append(theirs / ours)
        rows.append([kernel.name, f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{ratios[-1]:.1f}x"])
    rows.append(["geometric mean", "", "", f"{geometric_mean(ratios):.1f}x"])
    print_table("CUDA to PTX", ["kernel", "mtlc ms", "nvcc ms", "speed-up"], rows)


def count_registers(bench: Bench, kernels: list[Kernel]) -> None:
    rows = []
    for kernel in kernels:
        row = [kernel.name]
        for arch in ARCHS:
            for ending, compiler in (("cu", "nvcc"), ("cu", "mtlc"), ("cl", "mtlc")):
                bench.once(ptx_commands(bench, SOURCES / f"{kernel.name}.{ending}", arch)[compiler])
                row.append("{} / {}".format(*assemble(bench.work / f"{compiler}.ptx", arch)))
        rows.append(row)
    header = [f"{arch} {whose}" for arch in ARCHS for whose in ("nvcc", ".cu", ".cl")]
    print_table("ptxas: registers / bytes spilled", ["kernel", *header], rows)
    spilled = sum(assemble(bench.work / "built.ptx", arch)[1] for arch in ARCHS)
    print(f"\nThe builder's kernels spill {spilled} bytes.")


def run(bench: Bench) -> None:
    kernels = [kernel for kernel in KERNELS if not bench.only or kernel.name in bench.only]
    if not kernels:
        return
    build_with_builder(bench)
    pocl = Path(os.environ.get("MTLC_POCL", ROOT / "build/pocl")) / "etc/OpenCL/vendors"
    if pocl.is_dir():
        # One thread, so that the times are the kernels' and not the scheduler's.
        os.environ.update(OCL_ICD_VENDORS=str(pocl), POCL_CPU_MAX_CU_COUNT="1")
        time_spirv(bench, kernels)
    else:
        print(f"\nSPIR-V is not timed: PoCL is not at {pocl}.")
    if shutil.which("nvcc") and shutil.which("ptxas"):
        time_compilation(bench, kernels)
        count_registers(bench, kernels)
    else:
        print("\nPTX is not compared: nvcc and ptxas are not on PATH.")
