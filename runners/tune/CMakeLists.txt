target_sources(command PRIVATE
  tuner.c
)
