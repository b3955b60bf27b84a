target_sources(command PRIVATE
  caution.c
  external_trial.c
  limits.c
  sampling.c
  series.c
  stages.c
  trial.c
)
