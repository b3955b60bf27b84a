tl_add_test(graph SOURCES bench.c capture.c control.c rewriting.c)
