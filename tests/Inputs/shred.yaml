description: Puts every function in a part of its own, before any inlining
params: {inline_size: 80, level: O2, emitter: emit-x86, static: false}
stages:
  - frontend
  - use: split
    with: {part_size: 1, inline_size: "${inline_size}"}
    verify: true
  - use: opt
    with: {level: "${level}"}
  - ${emitter}
  - use: link
    with: {static: "${static}"}
