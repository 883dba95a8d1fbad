params: {crash: false}
stages:
  - frontend
  - use: ./flip.so
    with: {crash: "${crash}"}
  - use: split
    with: {part_size: 1}
  - opt
  - emit-x86
  - link
