mtlc_plugin(opt SOURCES explain.c opt.c optnone.c passes_shim.cpp whole_program.c)
