target_sources(command PRIVATE
  batch.c
  gather.c
  hidden.c
  queue.c
  script.c
  targets.c
)
