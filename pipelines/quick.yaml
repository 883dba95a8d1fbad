description: The lowest compile time, on mtlc's own x86-64 back end. Levels 1 to 3 give faster code
params:
  level: 0
  fallback:
flags: ["-O${level}"]
stages:
  - use: quick/${level}.yaml
    with: {fallback: "${fallback}"}
