description: IR as it is, through the quick back end alone
params: {fallback: error}
stages:
  - frontend
  - use: emit-x86
    with: {backend: quick, level: O0, fallback: "${fallback}"}
  - link
