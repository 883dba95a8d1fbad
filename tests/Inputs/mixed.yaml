description: As native, but mixes the back ends even in a small module
params: {fallback: count}
stages:
  - frontend
  - optimize
  - use: emit-x86
    with: {backend: mixed, mix_from: 0, fallback: "${fallback}"}
  - link
