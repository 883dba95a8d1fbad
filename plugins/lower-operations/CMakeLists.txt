mtlc_plugin(lower-operations LIBRARIES mtlc-plain
  SOURCES floats.c integers.c intrinsics.c jumps.c lower_operations.c va_arg.c variadic.c vectors.c widths.c)
