mtlc_plugin(opt SOURCES
  conditions.c constant_args.c explain.c heat.c inliner.c opt.c optnone.c own_passes_shim.cpp
  passes_shim.cpp plugins.c plugins_shim.cpp watch_shim.cpp whole_program.c)
