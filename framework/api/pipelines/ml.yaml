description: mtlc_apply_ml_opt
stages:
  - use: ml-rewrite
    with: {summary: false}
