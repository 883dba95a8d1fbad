description: Proves each rule of a rules file for ml-rewrite
params:
  budget:
  strict:
stages:
  - use: check-rules
    with: {budget: "${budget}", strict: "${strict}"}
