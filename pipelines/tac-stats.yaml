description: Counts of three-address code, before and after it is optimized
params:
  passes:
stages:
  - frontend-tac
  - use: tac-opt
    with: {passes: "${passes}"}
  - tac-stats
