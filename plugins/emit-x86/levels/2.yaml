description: The same as native
params: {fallback: }
stages: [../native.yaml]
