mtlc_plugin(apply-tuning SOURCES apply_tuning.c LIBRARIES mtlc-fallback mtlc-tuning)
