description: draft
params: {size: 8000, inl: 80, t0: 0, t1: 225}
stages:
  - frontend
  - use: opt
    id: early
    with:
      passes: >
        inferattrs, coro-early,
        function(ee-instrument, lower-expect, simplifycfg, sroa, early-cse),
        ipsccp, globalopt, always-inline,
        inliner<${t0}>(function(sroa, early-cse, simplifycfg), function-attrs),
        deadargelim, globalopt, globaldce
  - use: split
    with: {part_size: "${size}", inline_size: "${inl}"}
  - use: opt
    id: main
    with:
      passes: >
        require<globals-aa>, function(invalidate<aa>), require<profile-summary>,
        inliner<${t1}>(
          function<eager-inv;no-rerun>(sroa, early-cse<memssa>, jump-threading, correlated-propagation,
            instcombine<no-verify-fixpoint>, simplifycfg<switch-range-to-icmp>, tailcallelim, reassociate,
            if-loops(loop-mssa(loop-simplifycfg, licm<no-allowspeculation>, loop-rotate, licm, simple-loop-unswitch),
              simplifycfg, instcombine<no-verify-fixpoint>, loop(loop-idiom, indvars, loop-deletion, loop-unroll-full), sroa,
              gvn, instcombine<no-verify-fixpoint>, loop-mssa(licm)),
            memcpyopt, dse, simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>),
          function-attrs, function(require<should-not-run-function-passes>), coro-split),
        coro-cleanup, elim-avail-extern, globaldce, recompute-globalsaa,
        function<eager-inv>(lower-constant-intrinsics,
          if-loops(loop(loop-rotate), loop-vectorize, infer-alignment, loop-load-elim, instcombine<no-verify-fixpoint>),
          simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>,
          slp-vectorizer, if-loops(vector-combine, loop-unroll<O2>, sroa<preserve-cfg>), instcombine<no-verify-fixpoint>, if-loops(loop-mssa(licm)), div-rem-pairs,
          simplifycfg),
        rel-lookup-table-converter
  - emit-x86
  - link
