target_sources(command PRIVATE
  accuracy.c
  blocks.c
  case.c
  later.c
  operands.c
  record.c
  staging.c
  wire.c
)
