description: LLVM's O3, and LLVM's back end on all cores
params: {fallback: }
stages:
  - frontend
  - use: opt
    with: {level: O3}
  - use: split
    with: {inline_size: 0}
  - use: emit-x86
    with: {level: O3}
  - link
