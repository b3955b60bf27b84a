if(TARGET gpu-cuda-driver)
  set(cuda_driver TRUE)
  find_path(TRUELINE_CUBLAS_INCLUDE cublas_v2.h HINTS ${TRUELINE_CUDA_INCLUDE})
endif()
tl_gpu_needs(found "Back end cublas" cuda_driver "the cuda back end"
  TRUELINE_CUBLAS_INCLUDE cublas_v2.h)
if(NOT found)
  return()
endif()

add_library(cublas-kernels STATIC library.c linear.c)
target_include_directories(cublas-kernels SYSTEM PUBLIC ${TRUELINE_CUBLAS_INCLUDE})
target_link_libraries(cublas-kernels PUBLIC gpu-cuda-driver)
set_target_properties(cublas-kernels PROPERTIES C_VISIBILITY_PRESET hidden)

set(TL_BACKEND_GROUP vendor-backends)
tl_add_backend(cublas module.c)
target_link_libraries(backend-cublas PRIVATE cublas-kernels gpu-cuda-layer-images)

# It is also one of the cuda back end's candidates for linear.
target_link_libraries(backend-cuda PRIVATE cublas-kernels)
target_compile_definitions(backend-cuda PRIVATE TL_HAVE_CUBLAS)

if(TRUELINE_TESTS)
  add_subdirectory(tests)
endif()
