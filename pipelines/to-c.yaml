description: All the inputs as one plain C file, for verifiers
params:
  flatten: false
  externalize_std: true
  trace: ""
stages:
  - frontend
  - use: emit-c
    with:
      flatten: "${flatten}"
      externalize_std: "${externalize_std}"
      trace: "${trace}"
