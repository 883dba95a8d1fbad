# plugins/tune/save.c writes these steps too, so change both together.
description: The smallest x86-64 Linux code, by a learned search; never larger than clang -Oz
flags: [-Oz]
params:
  budget:
  model:
  save:
  outline:
  cpu:
  features:
stages:
  - frontend
  # So that IR from clang -O0 is optimized too.
  - {use: opt, id: optnone, with: {passes: no-op-module}}
  - fallback
  - internalize
  - use: tune
    with: {budget: "${budget}", model: "${model}", save: "${save}"}
  - {use: ml-rewrite, with: {goal: size, budget: 50, summary: false}}
  - use: emit-small
    with: {outline: "${outline}", cpu: "${cpu}", features: "${features}"}
  - link
