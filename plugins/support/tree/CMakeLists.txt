add_library(mtlc-tree STATIC tree.c)
target_include_directories(mtlc-tree PUBLIC .)
target_link_libraries(mtlc-tree PUBLIC mtlc-base)
set_target_properties(mtlc-tree PROPERTIES C_VISIBILITY_PRESET hidden)
