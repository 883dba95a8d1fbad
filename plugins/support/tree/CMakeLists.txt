add_library(mtlc-tree STATIC print_call.c print_expr.c print_frama.c
  print_literal.c print_program.c
  print_stmt.c
  print_type.c save.c tree.c)
target_include_directories(mtlc-tree PUBLIC .)
target_link_libraries(mtlc-tree PUBLIC mtlc-base m)
set_target_properties(mtlc-tree PROPERTIES C_VISIBILITY_PRESET hidden)
