add_library(reports STATIC console.c findings.c format.c terminal.c)
target_link_libraries(reports PUBLIC results)
