stages:
  - frontend
  - emit-llvm
