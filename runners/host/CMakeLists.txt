target_sources(command PRIVATE
  hash.c
  machine.c
  progress.c
  shuffle.c
)
