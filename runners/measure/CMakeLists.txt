target_sources(command PRIVATE
  begin_run.c
  group.c
  live_run.c
  loop.c
  machine_probe.c
  meter.c
  outcome.c
  rounds.c
  slot.c
  suites.c
  sustain.c
  worker_pair.c
  worklist.c
)
