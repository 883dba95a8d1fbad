description: The same machine code as clang -O2, as the control for experiments
stages:
  - frontend
  - use: opt
    with: {level: O2}
  - emit-x86
  - link
