description: Kernels for NVIDIA GPUs, as PTX or a cubin
params:
  level: O3
  arch:
  ptx_version:
stages:
  - frontend
  - merge
  - lower-gpu
  - use: opt
    with: {level: "${level}"}
  - use: emit-ptx
    with: {arch: "${arch}", ptx_version: "${ptx_version}"}
