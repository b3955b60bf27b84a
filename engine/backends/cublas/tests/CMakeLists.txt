if(NOT TARGET gpu-test-cuda)
  message(STATUS "Tests of cublas: left out, for want of the CUDA test driver")
  return()
endif()

tl_add_test_driver(gpu-test-cublas libcublas.so.13 double.c)
target_include_directories(gpu-test-cublas SYSTEM PRIVATE ${TRUELINE_CUBLAS_INCLUDE})
target_link_libraries(gpu-test-cublas PRIVATE gpu-test-cuda trueline m)
add_dependencies(gpu-test-cublas backend-cublas)

add_executable(test-cublas calls.c graphs.c ${PROJECT_SOURCE_DIR}/engine/products/tests/rig.c
  ${PROJECT_SOURCE_DIR}/engine/graph/tests/bench.c)
target_link_libraries(test-cublas PRIVATE device-rig gpu-test-cublas m)
set_target_properties(test-cublas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME cublas COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-cublas>)

add_test(NAME linear-cublas COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-linear> --filter
  "*/@(any_*|x_has_*|a_product_*)")
set_tests_properties(linear-cublas PROPERTIES ENVIRONMENT TRUELINE_TEST_DEVICES=cublas)
set_tests_properties(cublas linear-cublas PROPERTIES LABELS gpu TIMEOUT 600)
