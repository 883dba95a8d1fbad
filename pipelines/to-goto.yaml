description: A symbol table of the whole program, for the CBMC model checker (.json_symtab)
params:
  externalize_std: true
stages:
  - frontend
  - use: emit-goto
    with: {externalize_std: "${externalize_std}"}
