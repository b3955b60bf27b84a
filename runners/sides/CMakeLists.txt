target_sources(command PRIVATE
  git.c
  side.c
)
