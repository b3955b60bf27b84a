target_sources(command PRIVATE
  apply.c
  operation.c
  program.c recipe.c
  unused.c
)
