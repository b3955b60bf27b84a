target_sources(command PRIVATE
  attention.c
  optimizer.c
  program.c
  unused.c
)
