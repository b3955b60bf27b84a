target_sources(command PRIVATE
  audit.c
  caution.c
  external_trial.c
  judging.c
  limits.c
  sampling.c
  series.c
  stages.c
  trial.c
)
