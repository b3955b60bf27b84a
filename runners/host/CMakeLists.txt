target_sources(command PRIVATE
  cgroup.c
  hash.c
  machine.c
  progress.c
  quote.c
  shuffle.c
)

tl_add_test(host LIBRARIES m SOURCES cgroup.c tests/cgroup.c)
