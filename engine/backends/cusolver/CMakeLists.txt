tl_cuda_library(cusolver HEADER cusolverDn.h DECLARING cusolverDnXsyevBatched SINCE 12.6.2
  SOURCES eigh.c library.c)
if(NOT TARGET cusolver-kernels)
  return()
endif()
tl_cuda_library_backend(cusolver cusolver module.c)
tl_cuda_library_backend(cusolver-loop cusolver module_loop.c)

# The cuda back end hands it a few large matrices.
target_link_libraries(backend-cuda PRIVATE cusolver-kernels)
target_compile_definitions(backend-cuda PRIVATE TL_HAVE_CUSOLVER)

if(TRUELINE_TESTS)
  add_subdirectory(tests)
endif()
