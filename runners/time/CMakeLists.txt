target_sources(command PRIVATE
  timing.c
)
