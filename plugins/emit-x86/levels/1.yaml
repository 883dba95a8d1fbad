description: Cheap passes, and the quick back end
params: {fallback: }
stages:
  - frontend
  - ../optimize-quick.yaml
  - use: emit-x86
    with: {backend: quick, level: O1, fallback: "${fallback}"}
  - link
