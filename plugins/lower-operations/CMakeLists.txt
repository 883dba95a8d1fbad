mtlc_plugin(lower-operations LIBRARIES mtlc-plain
  SOURCES bit_fields.c floats.c integers.c intrinsics.c jumps.c lower_operations.c va_arg.c
          variadic.c vectors.c widths.c)
