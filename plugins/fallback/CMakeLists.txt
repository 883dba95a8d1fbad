mtlc_plugin(fallback SOURCES fallback_stage.c LIBRARIES mtlc-fallback mtlc-size mtlc-tuning)
