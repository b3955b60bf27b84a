target_sources(command PRIVATE
  commands.c
  timing.c
)
