description: All that ml-rewrite could do after -Oz, with the outcomes, as JSON lines
params:
  of: search
  model: none
  rules: none
stages:
  - frontend
  - use: opt
    with: {level: Oz}
  - use: ml-survey
    with: {of: "${of}", model: "${model}", rules: "${rules}"}
