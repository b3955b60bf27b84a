if(NOT TARGET gpu-test-cuda OR NOT TARGET backend-openblas)
  message(STATUS "Tests of cusolver: left out, for want of the CUDA test driver or OpenBLAS")
  return()
endif()

tl_cuda_library_test(cusolver libcusolver.so.12
  SOURCES ${PROJECT_SOURCE_DIR}/engine/tests/eigh/eigh_rig.c LIBRARIES checks)
target_link_libraries(gpu-test-cusolver PRIVATE PkgConfig::OPENBLAS PkgConfig::LAPACKE)
add_dependencies(gpu-test-cusolver backend-cusolver-loop)

# LAPACK does the double's arithmetic, so the sweeps over families and sizes would prove nothing.
add_test(NAME eigh-cusolver COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-eigh> --filter
  "eigh/@(strided_*|broadcast_*|batch_shapes|a_nonfinite_*|the_other_*|*_size_zero_*|nan_on_*)")
set_tests_properties(eigh-cusolver PROPERTIES
  ENVIRONMENT "TRUELINE_TEST_DEVICES=cusolver cusolver-loop")
set_tests_properties(eigh-cusolver PROPERTIES LABELS gpu TIMEOUT 600)
