mtlc_plugin(tune
  SOURCES features.c inlining.c model.c recipes.c save.c trial_shim.cpp trials.c tune.c
  LIBRARIES mtlc-fallback mtlc-model mtlc-size mtlc-tuning m)
mtlc_model_files(tune.safetensors)
