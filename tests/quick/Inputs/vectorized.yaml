description: What LLVM's full optimizer makes, through the quick back end
stages:
  - frontend
  - use: opt
    with: {level: O3}
  - use: emit-x86
    with: {backend: quick}
  - link
