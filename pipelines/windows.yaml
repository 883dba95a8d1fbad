description: An x86-64 Windows program (.exe), library (.dll) or COFF object (.obj)
params:
  cpu:
  features:
stages:
  - frontend
  - optimize.yaml
  # lld cannot join COFF objects into one, so for an object the parts are joined as IR.
  - use: merge
    if_output: [.o, .obj]
  - use: emit-x86
    with: {format: coff, cpu: "${cpu}", features: "${features}"}
  - use: link
    with: {static: true}
