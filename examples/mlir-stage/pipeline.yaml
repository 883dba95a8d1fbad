description: Reports a kernel's loops before and after tiling, then builds it
inputs: [kernel.mlir]
output: kernel
params: {tile: 8}
stages:
  - frontend-mlir
  - use: mlir-opt
    with: {passes: convert-linalg-to-affine-loops}
  - use: ./build/loop-report.so
  - use: mlir-opt
    with: {passes: "func.func(affine-loop-tile{tile-size=${tile}})"}
  - use: ./build/loop-report.so
  - lower-mlir
  - opt
  - emit-x86
  - link
