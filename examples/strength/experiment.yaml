description: My pass at three places
matrix:
  program:
    - {name: words, sources: ../words/*.c, arguments: [some text]}
    - {name: sample, sources: sample.c, flags: [-DNDEBUG, -lm]}
  place: [none, early, middle, late]      # the first value is the control
inputs: ${program.sources}
flags: ${program.flags}
stages:
  - frontend
  - {use: ./strength.so, when: {place: early}}
  - {use: opt, with: {passes: "thinlto-pre-link<O2>"}}     # inlining and simplification
  - {use: ./strength.so, when: {place: middle}}
  - {use: opt, with: {passes: "thinlto<O2>"}}              # again, then vectorizing and unrolling
  - {use: ./strength.so, when: {place: late}}
  - {use: measure, with: {functions: [main, quarter]}}
  - emit-x86
  - link
  - {use: measure, with: {arguments: "${program.arguments}"}}
