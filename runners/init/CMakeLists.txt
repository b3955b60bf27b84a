target_sources(command PRIVATE
  cargo.c
  cmake.c
  cmake_calls.c
  draft.c
  go.c
  init.c
  python.c
)
