target_sources(command PRIVATE
  blocks.c
  case.c
  record.c
  staging.c
  wire.c
)
