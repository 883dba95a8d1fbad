description: Does @tgt refine @src? Prints proven, bounded, tested, unknown or refuted first
params: {unroll: 16, budget: 20000000, tests: 48}
stages:
  - frontend
  - use: check-pair
    with: {unroll: "${unroll}", budget: "${budget}", tests: "${tests}"}
