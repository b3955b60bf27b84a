target_sources(command PRIVATE
  hash.c
  machine.c
  progress.c
  quote.c
  shuffle.c
)
