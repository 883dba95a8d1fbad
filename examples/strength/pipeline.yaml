description: Catches a stage that miscompiles
inputs: [sample.c]
output: sample
params: {validate: true, on_refuted: fail}
stages:
  - frontend
  - use: ./strength.so
    validate: ${validate}
    on_refuted: ${on_refuted}
  - emit-x86
  - link
