target_sources(command PRIVATE
  faults.c
  suite.c
)
