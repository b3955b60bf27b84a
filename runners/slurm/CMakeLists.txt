target_sources(command PRIVATE
  batch.c
  gather.c
  hidden.c
  nodes.c
  queue.c
  script.c
  targets.c
)
