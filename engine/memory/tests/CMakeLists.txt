tl_add_test(pool SOURCES pool.c LIBRARIES Threads::Threads)
tl_add_test(pool-accounts SOURCES accounts.c ../allocator.c ../pool.c ../host_pages.c ../segment.c
  LIBRARIES "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free")
