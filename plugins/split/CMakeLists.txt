mtlc_plugin(split SOURCES extract_shim.cpp graph.c inlinable.c partition.c parts.c split.c)
