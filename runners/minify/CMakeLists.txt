target_sources(command PRIVATE
  excerpt.c
  replay.c
  shrink.c
  suspect.c
)
