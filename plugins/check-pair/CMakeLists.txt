mtlc_plugin(check-pair SOURCES check_pair.c LIBRARIES mtlc-verify)
