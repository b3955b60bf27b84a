if(NOT TARGET gpu-test-cuda OR NOT TARGET backend-openblas)
  message(STATUS "Tests of cusolver: left out, for want of the CUDA test driver or OpenBLAS")
  return()
endif()

tl_add_test_driver(gpu-test-cusolver libcusolver.so.12 double.c)
target_include_directories(gpu-test-cusolver SYSTEM PRIVATE ${TRUELINE_CUSOLVER_INCLUDE})
target_link_libraries(gpu-test-cusolver PRIVATE gpu-test-cuda PkgConfig::OPENBLAS PkgConfig::LAPACKE)
add_dependencies(gpu-test-cusolver backend-cusolver backend-cusolver-loop)

add_executable(test-cusolver calls.c graphs.c ${PROJECT_SOURCE_DIR}/engine/tests/eigh_rig.c
  ${PROJECT_SOURCE_DIR}/engine/graph/tests/bench.c)
target_link_libraries(test-cusolver PRIVATE device-rig m checks gpu-test-cusolver)
set_target_properties(test-cusolver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME cusolver COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-cusolver>)

# LAPACK does the double's arithmetic, so the sweeps over families and sizes would prove nothing.
add_test(NAME eigh-cusolver COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-eigh> --filter
  "eigh/@(strided_*|broadcast_*|batch_shapes|a_nonfinite_*|the_other_*|*_size_zero_*|nan_on_*)")
set_tests_properties(eigh-cusolver PROPERTIES
  ENVIRONMENT "TRUELINE_TEST_DEVICES=cusolver cusolver-loop")
set_tests_properties(cusolver eigh-cusolver PROPERTIES LABELS gpu TIMEOUT 600)
