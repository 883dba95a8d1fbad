params: {how: , at: main}
stages:
  - frontend
  - use: split
    with: {part_size: 1, inline_size: 0}
  - use: misbehave
    id: suspect
    with: {how: "${how}", at: "${at}"}
  - emit-x86
  - link
