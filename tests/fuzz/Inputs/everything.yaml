# A seed that uses every key.
description: Everything
inputs: ["*.ir", sum.ir]
output: "out-${passes.name}-${n}.txt"
flags: &flags [-O2, "${list}"]
target: {triple: x86_64-linux-gnu, cpu: x86-64, features: +avx}
params: {list: [a, b], text: "$${x} ${n}", empty: }
matrix:
  n: [1, 2]
  passes: [{name: a, list: [copies]}, {name: b, list: [constants, branches]}]
sweep: {control: {n: 2}, programs: [passes], timeout: 5s, memory: 1G}
stages:
  - frontend-tac
  - {use: tac-opt, id: x, with: {passes: "${passes.list}", rounds: "${n}"}, when: {n: [1]}, verify: yes}
  - {use: ["${empty}", tac-opt], if_output: *flags, validate: false}
  - emit-tac
