description: The blocks, edges and live variables of three-address code, as text, JSON or Graphviz
params:
  format:
  liveness: true
stages:
  - frontend-tac
  - use: tac-analyze
    with: {format: "${format}", liveness: "${liveness}"}
