description: Compile a kernel with some passes, run it, check it and time it
inputs: [blend.cl]
params:
  passes: default<O2>
  emitter: emit-spirv
  n: 1000000
stages:
  - frontend
  - lower-gpu
  - use: opt
    with: {passes: "${passes}"}
  - ${emitter}
  - use: run-kernel
    with:
      args:
        - int n = ${n}
        - float share = 0.25
        - float a[n] = random()
        - float b[n] = i % 100
      grid: (n + 255) / 256
      block: 256
      expect: b = a[i] + (b[i] - a[i]) * share
