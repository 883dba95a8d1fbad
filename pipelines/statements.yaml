description: Each source statement with arithmetic, and the IR instructions that compute it
params:
  level: O0
  format:
  system_headers: false
stages:
  - frontend
  - use: opt
    with: {level: "${level}"}
  - merge
  - use: stmt-map
    with: {format: "${format}", system_headers: "${system_headers}"}
