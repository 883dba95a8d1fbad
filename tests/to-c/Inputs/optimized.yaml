description: C from IR that has been through the optimizer
params: {flatten: false, externalize_std: false}
stages:
  - frontend
  - use: opt
    with: {level: O2}
  - use: emit-c
    with: {flatten: "${flatten}", externalize_std: "${externalize_std}"}
