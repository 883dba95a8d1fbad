stages: [frontend, emit-x86, link]
