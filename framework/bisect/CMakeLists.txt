add_library(mtlc-bisect STATIC assist.c command.c reduce.c search.c switches.c trial.c)
target_include_directories(mtlc-bisect PUBLIC .)
target_link_libraries(mtlc-bisect PUBLIC mtlc-process m)
