# A worked experiment: one pass, tried at three places in LLVM's pipeline and left out as the control.
#
#     mtlc-run sweep -o report.html
#     mtlc-run sweep main.c util.c --set pass=gvn-sink -o report.html -- -lm
#     mtlc-run sweep main.c --set stage=./my-stage.so
description: What a pass does to size and speed at three places in the pipeline
inputs: [sweep-sample.c]
params:
  pass: function(sroa, loop(loop-rotate), loop-unroll<O3;partial;runtime>) # as opt's `passes`
  plugins: # LLVM pass plugins that define it
  stage: # an mtlc stage to try instead
  functions: main
  arguments:
  stdin:
  repeats: 5
matrix:
  level: [O2, O3]
  place: [none, early, middle, late]
stages:
  - frontend
  - use: opt
    id: pass
    with: &options {passes: "${pass}", plugins: "${plugins}"}
    when: {place: early, stage: ""}
  - {use: "${stage}", when: {place: early}}

  - {use: opt, id: simplify, with: {passes: "thinlto-pre-link<${level}>"}}
  - {use: opt, id: pass, with: *options, when: {place: middle, stage: ""}}
  - {use: "${stage}", when: {place: middle}}

  - {use: opt, id: optimize, with: {passes: "thinlto<${level}>"}}
  - {use: opt, id: pass, with: *options, when: {place: late, stage: ""}}
  - {use: "${stage}", when: {place: late}}

  - {use: measure, id: ir, with: {functions: "${functions}"}}
  - emit-x86
  - link
  - use: measure
    with: {arguments: "${arguments}", stdin: "${stdin}", repeats: "${repeats}"}
