description: mtlc_optimize at level 2
params: {whole_program: false, explain: false, focus_file: }
stages:
  - use: ../optimize.yaml
    with: {whole_program: "${whole_program}", explain: "${explain}", focus_file: "${focus_file}"}
  - merge
