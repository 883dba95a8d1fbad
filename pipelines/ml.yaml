description: LLVM's optimizer, then proven rewrites that a network proposes
params:
  goal: size
  model:
  rules:
  budget:
  explain: false
stages:
  - frontend
  - use: opt
    with: {level: "${goal}"}
  - use: ml-rewrite
    with:
      goal: ${goal}
      model: ${model}
      rules: ${rules}
      budget: ${budget}
      explain: ${explain}
  - emit-x86
  - link
