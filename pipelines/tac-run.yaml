description: Runs three-address code, and prints its status, value and steps
params: {limit: 100000}
stages:
  - frontend-tac
  - use: tac-run
    with: {limit: "${limit}"}
