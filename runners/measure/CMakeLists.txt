target_sources(command PRIVATE
  external_trial.c
  limits.c
  outcome.c
  rounds.c
  sampling.c
  series.c
  slot.c
  stages.c
  trial.c
  worklist.c
)
