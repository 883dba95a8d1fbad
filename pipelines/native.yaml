description: Code of the -O2 class for x86-64 Linux, compiled in parallel
params:
  backend: mixed
  cpu:
  features:
  whole_program: false
  explain: false
  focus_file:
stages:
  - frontend
  - use: optimize.yaml
    with: {whole_program: "${whole_program}", explain: "${explain}", focus_file: "${focus_file}"}
  - use: emit-x86
    with:
      backend: ${backend}
      cpu: ${cpu}
      features: ${features}
      align_loops: 32
      # These take time, and change the speed of x86-64 code by less than can be measured.
      skip: [canon-freeze, consthoist, early-ifcvt, lrshrink, machine-latecleanup, mergeicmps,
             post-RA-sched, x86-cf-opt]
  - link
