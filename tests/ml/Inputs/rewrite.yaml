description: ml-rewrite alone, from IR to IR
params: {goal: size, model: , rules: , budget: , validate: false}
stages:
  - frontend
  - use: ml-rewrite
    with: {goal: "${goal}", model: "${model}", rules: "${rules}", budget: "${budget}", explain: true}
    verify: true
    validate: ${validate}
  - emit-llvm
