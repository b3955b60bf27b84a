target_sources(command PRIVATE
  cargo.c
  cmake.c
  draft.c
  go.c
  init.c
  python.c
)
