target_sources(command PRIVATE
  begin_run.c
  caution.c
  external_trial.c
  limits.c
  outcome.c
  rounds.c
  sampling.c
  series.c
  slot.c
  stages.c
  suites.c
  trial.c
  worklist.c
)
