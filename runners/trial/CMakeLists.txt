target_sources(command PRIVATE
  audit.c
  caution.c
  external_trial.c
  judging.c
  limits.c
  probing.c
  rates.c
  sampling.c
  series.c
  stages.c
  trial.c
)
