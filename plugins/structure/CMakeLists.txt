mtlc_plugin(structure
  SOURCES arithmetic.c bit_fields.c build.c calls.c conditions.c constants.c copies.c debug_types.c
          flow.c
          fold.c globals.c graph.c infer.c library.c memory.c names.c order.c
          places.c read_shim.cpp
          scopes.c signatures.c statements.c structure.c survey.c tidy.c types.c variables.c
  LIBRARIES mtlc-tree)
