target_link_libraries(command PRIVATE PkgConfig::LIBDW ${IBERTY_LIBRARY})

target_sources(command PRIVATE
  answer.c
  call_tree.c
  debug_info.c
  profile.c
  recording.c
  renamed.c
  sampled_run.c
  source.c
  stack.c
  symbols.c
)
