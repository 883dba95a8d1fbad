description: Counts calls before and after optimization, and builds the program
inputs: [sample.c]
output: sample
stages:
  - frontend
  - ./count-calls.so
  - opt
  - use: ./count-calls.so
    with: {at_least: 0}
  - emit-x86
  - link
