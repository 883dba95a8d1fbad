stages: [{use: emit-x86, with: {format: coff}}]
