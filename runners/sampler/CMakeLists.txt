# The sanitizers would slow it, and with it the program that it holds still.
add_executable(sampler main.c python.c recording.c space.c tracer.c)
target_link_libraries(sampler PRIVATE PkgConfig::LIBDW m)
target_compile_options(sampler PRIVATE -fno-sanitize=all)
target_link_options(sampler PRIVATE -fno-sanitize=all)
set_target_properties(sampler PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trueline)
tl_find_libraries_in(sampler "$ORIGIN/../../lib")
tl_find_libraries_in(sampler "$ORIGIN/../../lib" "$ORIGIN/../../lib") # A bundle has libdw there.
add_dependencies(command sampler)
install(TARGETS sampler RUNTIME DESTINATION libexec/trueline)
