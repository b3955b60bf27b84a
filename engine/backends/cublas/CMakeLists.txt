tl_cuda_library(cublas HEADER cublas_v2.h SOURCES handle.c library.c linear.c)
if(NOT TARGET cublas-kernels)
  return()
endif()
tl_cuda_library_backend(cublas cublas module.c)

# It is also one of the cuda back end's candidates for linear.
target_link_libraries(backend-cuda PRIVATE cublas-kernels)
target_compile_definitions(backend-cuda PRIVATE TL_HAVE_CUBLAS)

if(TRUELINE_TESTS)
  add_subdirectory(tests)
endif()
