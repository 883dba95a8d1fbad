description: The cheap passes of quick's level 1, as a step for your own pipelines
params:
  whole_program: false
  explain: false
  focus_file:
stages:
  - use: opt
    with:
      whole_program: ${whole_program}
      explain: ${explain}
      focus_file: ${focus_file}
      passes: >
        coro-early,
        function(ee-instrument, lower-expect, simplifycfg, sroa),
        inline-hot(sroa, early-cse, simplifycfg),
        coro-cond(cgscc(coro-split), coro-cleanup),
        elim-avail-extern, globaldce,
        function(lower-constant-intrinsics, tailcallelim, if-loops(loop-mssa(loop-rotate, licm), simplifycfg))
