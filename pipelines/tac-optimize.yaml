description: Optimized three-address code
params:
  passes:
stages:
  - frontend-tac
  - use: tac-opt
    with: {passes: "${passes}"}
  - emit-tac
