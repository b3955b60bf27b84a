if(NOT TARGET gpu-test-cuda)
  message(STATUS "Tests of cublas: left out, for want of the CUDA test driver")
  return()
endif()

tl_cuda_library_test(cublas libcublas.so.13
  SOURCES ${PROJECT_SOURCE_DIR}/engine/products/tests/rig.c)
target_link_libraries(gpu-test-cublas PRIVATE trueline m)

add_test(NAME linear-cublas COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-linear> --filter
  "*/@(any_*|x_has_*|a_product_*)")
set_tests_properties(linear-cublas PROPERTIES ENVIRONMENT TRUELINE_TEST_DEVICES=cublas)
set_tests_properties(linear-cublas PROPERTIES LABELS gpu TIMEOUT 600)
