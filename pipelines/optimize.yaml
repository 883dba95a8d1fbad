# LLVM's -O2 simplifies a function, inlines it, and simplifies the copy again, all on one thread.
# This schedule inlines first, with only light cleaning, and then optimizes each function that is
# left once, in parallel. inline-hot, constant-args and the if- passes are mtlc's own.
description: The optimizer of native, as a step for your own pipelines
params:
  whole_program: false
  explain: false
  focus_file:
stages:
  - use: opt
    id: inline
    with:
      whole_program: ${whole_program}
      explain: ${explain}
      focus_file: ${focus_file}
      passes: >
        inferattrs, coro-early,
        function(ee-instrument, lower-expect, simplifycfg, sroa),
        constant-args,
        if-small(ipsccp),
        inline-hot(
          sroa, early-cse, simplifycfg,
          if-inlinable(
            instcombine,
            if-tight(
              loop(loop-rotate), instcombine, loop(indvars, loop-deletion, loop-unroll-full),
              sroa, early-cse<memssa>, instcombine),
            simplifycfg<switch-range-to-icmp>)),
        coro-cond(cgscc(coro-split), coro-cleanup),
        elim-avail-extern, globalopt, deadargelim, cgscc(function-attrs), rpo-function-attrs

  # Inlining is over, so the parts need not see each other's functions.
  - use: split
    with: {inline_size: 0, lone_size: 1500}

  - use: opt
    id: optimize
    with:
      explain: ${explain}
      focus_file: ${focus_file}
      passes: >
        require<globals-aa>, function(invalidate<aa>),
        function<eager-inv>(
          early-cse<memssa>, jump-threading, correlated-propagation, instcombine,
          simplifycfg<switch-range-to-icmp>, tailcallelim, reassociate,
          if-loops(
            loop-mssa(loop-simplifycfg, licm<no-allowspeculation>, loop-rotate, licm,
                      simple-loop-unswitch),
            simplifycfg, instcombine,
            if-tight(loop(if-tight(loop-idiom, indvars, loop-deletion, loop-unroll-full)), sroa),
            gvn, loop-mssa(licm)),
          memcpyopt, dse, lower-constant-intrinsics,
          if-tight(
            sccp, instcombine,
            simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>,
            loop(loop-rotate), inject-tli-mappings, loop-vectorize, infer-alignment, loop-load-elim),
          simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;
                      no-keep-loops;hoist-common-insts;sink-common-insts>,
          if-arithmetic(slp-vectorizer, vector-combine),
          if-tight(loop-unroll<O2>),
          instcombine,
          if-tight(loop-mssa(licm)),
          div-rem-pairs, simplifycfg),
        elim-avail-extern, globaldce, rel-lookup-table-converter
