target_sources(command PRIVATE
  blocks.c
  case.c
  operands.c
  record.c
  staging.c
  wire.c
)
