target_sources(command PRIVATE
  command.c
  google_benchmark.c
  launch.c
  measurement.c
  python.c
  readings.c
  reported.c
  returned.c
  selection.c
  size.c
)

# Its own memory is the least that a program's peak can show, so it is never instrumented.
add_executable(launcher launcher.c)
target_compile_options(launcher PRIVATE -fno-sanitize=all)
target_link_options(launcher PRIVATE -fno-sanitize=all)
set_target_properties(launcher PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trueline)
add_dependencies(command launcher)
install(TARGETS launcher RUNTIME DESTINATION libexec/trueline)
