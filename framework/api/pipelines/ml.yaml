description: mtlc_apply_ml_opt
stages:
  - use: ml-rewrite
    with: {goal: speed, summary: false}
