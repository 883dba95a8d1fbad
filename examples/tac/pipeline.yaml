description: A pass of your own among the shipped ones
stages:
  - frontend-tac
  - use: tac-opt
    with: {passes: [constants, branches, unreachable]}
  - ./identities.so
  - use: tac-opt
    with: {passes: [copies, dead-assignments]}
  - emit-tac
