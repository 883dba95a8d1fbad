description: An x86-64 object at levels 2 and 3
params: {level: O2}
flags: [-c]
stages:
  - use: split
    with: {inline_size: 0}
  - use: emit-x86
    with: {level: "${level}", align_loops: 32}
  - link
