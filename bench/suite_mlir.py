"""MLIR to a program: mtlc against `mlir-opt | mlir-translate | clang -O2`.

The chain gets only the passes that each input needs, and links with lld. The programs print through
printf, which spares the chain MLIR's runner libraries. Both programs must print the same number.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Command, CommandError, geometric_mean, print_table, shell_pipe

TO_LLVM = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]
AFFINE_PASSES = ["--lower-affine", *TO_LLVM]
TENSOR_PASSES = [
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    *TO_LLVM,
]

PRINTING = """
llvm.mlir.global private constant @format("%.6e\\0A\\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @show(%x: f64) -> i32 {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %n = llvm.call @printf(%format, %x) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  %zero = arith.constant 0 : i32
  return %zero : i32
}
"""


def stencil(number: int) -> str:
    """A matrix product, then a smoothing sweep. No two are alike."""
    size, grid = 96 + number % 31, "memref<128x128xf64>"
    return f"""
func.func @kernel{number}(%a: {grid}, %b: {grid}) {{
  %zero = arith.constant 0.0 : f64
  %weight = arith.constant {1 / (130 + number):.9f} : f64
  affine.for %i = 0 to {size} {{
    affine.for %j = 0 to {size} {{
      affine.store %zero, %b[%i, %j] : {grid}
      affine.for %k = 0 to {size} {{
        %x = affine.load %a[%i, %k] : {grid}
        %y = affine.load %a[%k, %j] : {grid}
        %product = arith.mulf %x, %y : f64
        %scaled = arith.mulf %product, %weight : f64
        %sum = affine.load %b[%i, %j] : {grid}
        %next = arith.addf %sum, %scaled : f64
        affine.store %next, %b[%i, %j] : {grid}
      }}
    }}
  }}
  affine.for %i = 1 to {size - 1} {{
    affine.for %j = 1 to {size - 1} {{
      %north = affine.load %b[%i - 1, %j] : {grid}
      %east = affine.load %b[%i, %j + 1] : {grid}
      %both = arith.addf %north, %east : f64
      %half = arith.constant 0.5 : f64
      %mean = arith.mulf %both, %half : f64
      %root = math.sqrt %mean : f64
      affine.store %root, %a[%i, %j] : {grid}
    }}
  }}
  return
}}"""


def affine_program(count: int) -> str:
    grid = "memref<128x128xf64>"
    calls = "\n".join(f"  call @kernel{i}(%a, %b) : ({grid}, {grid}) -> ()" for i in range(count))
    return f"""{PRINTING}{"".join(map(stencil, range(count)))}
memref.global "private" @a : {grid} = dense<0.75>
memref.global "private" @b : {grid} = dense<0.0>
func.func @main() -> i32 {{
  %a = memref.get_global @a : {grid}
  %b = memref.get_global @b : {grid}
{calls}
  %x = affine.load %a[40, 50] : {grid}
  %status = call @show(%x) : (f64) -> i32
  return %status : i32
}}
"""


def layer_type(number: int) -> str:
    return f"tensor<64x{48 + number % 23}xf64>"


def layer(number: int) -> str:
    """A dense layer with a bias and a rectifier."""
    given, result = layer_type(number), layer_type(number + 1)
    weights = f"tensor<{48 + number % 23}x{48 + (number + 1) % 23}xf64>"
    return f"""
func.func @layer{number}(%x: {given}) -> {result} {{
  %zero = arith.constant 0.0 : f64
  %weight = arith.constant {1 / (60 + number % 7):.9f} : f64
  %bias = arith.constant {0.01 * (number + 1):.2f} : f64
  %w0 = tensor.empty() : {weights}
  %w = linalg.fill ins(%weight : f64) outs(%w0 : {weights}) -> {weights}
  %y0 = tensor.empty() : {result}
  %y1 = linalg.fill ins(%zero : f64) outs(%y0 : {result}) -> {result}
  %y = linalg.matmul ins(%x, %w : {given}, {weights}) outs(%y1 : {result}) -> {result}
  %z = linalg.generic {{indexing_maps = [#each], iterator_types = ["parallel", "parallel"]}}
      outs(%y : {result}) {{
  ^bb0(%v: f64):
    %biased = arith.addf %v, %bias : f64
    %rectified = arith.maximumf %biased, %zero : f64
    linalg.yield %rectified : f64
  }} -> {result}
  return %z : {result}
}}"""


def tensor_program(count: int) -> str:
    calls = "\n".join(
        f"  %x{i + 1} = call @layer{i}(%x{i}) : ({layer_type(i)}) -> {layer_type(i + 1)}"
        for i in range(count)
    )
    return f"""#each = affine_map<(i, j) -> (i, j)>
{PRINTING}{"".join(map(layer, range(count)))}
func.func @main() -> i32 {{
  %x0 = arith.constant dense<0.5> : {layer_type(0)}
{calls}
  %i = arith.constant 7 : index
  %x = tensor.extract %x{count}[%i, %i] : {layer_type(count)}
  %status = call @show(%x) : (f64) -> i32
  return %status : i32
}}
"""


INPUTS: list[tuple[str, Callable[[int], str], int, list[str]]] = [
    ("affine-small", affine_program, 1, AFFINE_PASSES),
    ("tensor-small", tensor_program, 2, TENSOR_PASSES),
    ("affine-large", affine_program, 200, AFFINE_PASSES),
    ("tensor-large", tensor_program, 60, TENSOR_PASSES),
]


def chain(source: Path, passes: list[str], program: Path) -> Command:
    tools = Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
    clang = ["-O2", "-Wno-override-module", "-fuse-ld=lld", "-x", "ir", "-", "-lm", "-o"]
    commands = [
        [str(tools / "mlir-opt"), str(source), *passes],
        [str(tools / "mlir-translate"), "--mlir-to-llvmir"],
        [str(tools / "clang"), *clang, str(program)],
    ]
    return Command(["bash", "-o", "pipefail", "-c", shell_pipe(commands)])


def run(bench: Bench) -> None:
    rows, ratios = [], []
    for name, generate, count, passes in INPUTS:
        if bench.only and name not in bench.only:
            continue
        source = bench.work / f"{name}.mlir"
        source.write_text(generate(count))
        ours, theirs = bench.work / "mlir-mtlc", bench.work / "mlir-chain"
        words = [bench.mtlc_run, bench.pipeline, source, "-o", ours, "-j", str(bench.jobs)]
        built = bench.race(
            {"chain": chain(source, passes, theirs), "mtlc": Command(list(map(str, words)))}
        )
        programs = {"chain": theirs, "mtlc": ours}
        ran = bench.race(
            {
                who: Command([path], stdout=path.with_suffix(".out"))
                for who, path in programs.items()
            }
        )
        printed = {path.with_suffix(".out").read_text() for path in programs.values()}
        if len(printed) != 1:
            raise CommandError(f"the two programs for {name} printed {sorted(printed)}")

        ratios.append(built["chain"].wall / built["mtlc"].wall)
        rows.append(
            [
                name,
                str(source.read_text().count("\n")),
                f"{built['chain'].wall * 1000:.0f}",
                f"{built['mtlc'].wall * 1000:.0f}",
                f"{ratios[-1]:.2f}x",
                f"{ran['chain'].wall * 1000:.1f}",
                f"{ran['mtlc'].wall * 1000:.1f}",
            ]
        )
    if rows:
        rows.append(["geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}x", "", ""])
        print_table(
            f"MLIR to a program, -j {bench.jobs}",
            ["input", "lines", "chain ms", "mtlc ms", "speed", "run: chain ms", "run: mtlc ms"],
            rows,
        )
