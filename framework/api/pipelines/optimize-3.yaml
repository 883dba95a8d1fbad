description: mtlc_optimize at level 3
params: {whole_program: false, explain: false, focus_file: }
stages:
  - use: opt
    with:
      level: O3
      whole_program: ${whole_program}
      explain: ${explain}
      focus_file: ${focus_file}
