description: No optimization, and the quick back end
params: {fallback: }
stages:
  - frontend
  # Only what the language demands, such as always_inline and coroutines.
  - use: opt
    with: {level: O0}
  - use: emit-x86
    with: {backend: quick, level: O0, fallback: "${fallback}"}
  - link
