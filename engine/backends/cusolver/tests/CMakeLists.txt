if(NOT TARGET gpu-test-cuda OR NOT TARGET backend-openblas)
  message(STATUS "Tests of cusolver: left out, for want of the CUDA test driver or OpenBLAS")
  return()
endif()

tl_cuda_library_test(cusolver libcusolver.so.12
  SOURCES ${PROJECT_SOURCE_DIR}/engine/tests/eigh/eigh_rig.c ../../gpu/tests/eigh_library.c
    ../../gpu/tests/rig.c
  LIBRARIES checks)
target_link_libraries(gpu-test-cusolver PRIVATE PkgConfig::OPENBLAS PkgConfig::LAPACKE)
add_dependencies(gpu-test-cusolver backend-cusolver-loop backend-cuda)

# LAPACK does the double's arithmetic, so the sweeps over families and sizes would prove nothing.
add_test(NAME eigh-cusolver COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-eigh> --filter
  "eigh/@(strided_*|broadcast_*|batch_shapes|a_nonfinite_*|the_other_*|*_size_zero_*|nan_on_*)")
set_tests_properties(eigh-cusolver PROPERTIES
  ENVIRONMENT "TRUELINE_TEST_DEVICES=cusolver cusolver-loop")
set_tests_properties(eigh-cusolver PROPERTIES LABELS gpu TIMEOUT 600)

# It is declared here since some of the kernels serve only cuSOLVER.
if(NOT TRUELINE_ENGINE_ONLY)
  add_test(NAME conformance-launches-all COMMAND ${TL_WITH_TEST_DRIVERS} ${CMAKE_COMMAND}
    -DTRUELINE=$<TARGET_FILE:command> -DIMAGES=${PROJECT_BINARY_DIR}/engine/backends/gpu/images
    "-DUNITS=$<TARGET_PROPERTY:gpu-sources,TL_UNITS>"
    -P ${PROJECT_SOURCE_DIR}/engine/backends/gpu/testing/tests/launches_all.cmake)
  set_tests_properties(conformance-launches-all PROPERTIES LABELS slow TIMEOUT 900)
endif()
