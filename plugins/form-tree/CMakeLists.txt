mtlc_plugin(form-tree SOURCES form_tree.c LIBRARIES mtlc-tree)
