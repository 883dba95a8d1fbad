description: LLVM IR of all the inputs together, as text or bitcode (.bc)
params:
  level: O0
stages:
  - frontend
  - use: opt
    with: {level: "${level}"}
  - merge
  - emit-llvm
