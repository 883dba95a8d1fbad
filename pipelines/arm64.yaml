description: A static AArch64 Linux program
params:
  cpu:
  features:
stages:
  - frontend
  - optimize.yaml
  - use: emit-arm64
    with: {cpu: "${cpu}", features: "${features}"}
  - use: link
    with: {static: true}
