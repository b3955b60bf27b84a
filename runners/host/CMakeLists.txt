target_sources(command PRIVATE
  cgroup.c
  hash.c
  json_memory.c
  load.c
  machine.c
  progress.c
  quote.c
  rapl.c
  shuffle.c
)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS json_memory.c)
file(READ json_memory.c source)
string(REGEX MATCHALL "json_object_[a-z0-9_]+" wrapped "${source}")
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
target_link_options(command PRIVATE ${wrapped})

tl_add_test(host LIBRARIES m trueline PkgConfig::XXHASH
  SOURCES cgroup.c hash.c load.c rapl.c tests/cgroup.c tests/hash.c tests/meters.c tests/root.c)
