description: Kernels for OpenCL, as a SPIR-V module
params:
  level: O2
  version:
  opencl:
  text: false
stages:
  - frontend
  - merge
  - lower-gpu
  - use: opt
    with: {level: "${level}"}
  - use: emit-spirv
    with: {version: "${version}", opencl: "${opencl}", text: "${text}"}
