add_library(suite STATIC
  arena.c arguments.c backends.c cases.c document.c identity.c known_wrong.c matrix.c nodes.c options.c programs.c
  secrets.c settings.c suite.c targets.c
  units.c values.c variables.c)
target_include_directories(suite PUBLIC ${PROJECT_SOURCE_DIR}/runners/include)
target_link_libraries(suite PUBLIC secrets trueline PkgConfig::JSON_C PRIVATE PkgConfig::YAML m)

tl_add_test(suite LIBRARIES suite
  SOURCES tests/backends.c tests/cases.c tests/limits.c tests/matrix.c tests/refusals.c
          tests/schema.c tests/support.c tests/typing.c)
