target_sources(command PRIVATE
  answer.c
  cpus.c
  guardian.c
  interrupt.c
  paths.c
  process.c
  scratch.c
  tree.c
  watch.c
)
