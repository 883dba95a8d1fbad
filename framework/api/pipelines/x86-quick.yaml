description: An x86-64 object at levels 0 and 1
params: {level: O0}
stages:
  - use: emit-x86
    with: {backend: quick, level: "${level}"}
