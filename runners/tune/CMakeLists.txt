target_sources(command PRIVATE
  choices.c
  tuner.c
)
