description: A static AArch64 program
params: {level: O2}
stages:
  - use: split
    with: {inline_size: 0}
  - use: emit-arm64
    with: {level: "${level}"}
  - use: link
    with: {static: true}
