target_sources(command PRIVATE
  backfill.c
)
