target_sources(command PRIVATE
  batch.c
  gather.c
  queue.c
  script.c
)
