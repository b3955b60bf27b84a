# The tests of our kernels that need a vendor's compiler or test driver.

set(here ${CMAKE_CURRENT_LIST_DIR})
set(engine ${PROJECT_SOURCE_DIR}/engine)

if(TARGET gpu-test-cuda)
  tl_add_test(gpu-budgets LIBRARIES gpu-test-core checks LAUNCHER ${TL_WITH_TEST_DRIVERS} LABELS gpu
    SOURCES ${here}/budgets.c ${engine}/products/tests/rig.c ${engine}/tests/mx/mx_rig.c
      ${engine}/tests/optimizers/optimizer_rig.c ${engine}/tests/tensor/tensor_rig.c)
  add_dependencies(test-gpu-budgets gpu-test-cuda backend-cuda)

  add_test(NAME gpu-wide-cuda COMMAND ${TL_WITH_TEST_DRIVERS} $<TARGET_FILE:test-gpu-wide>)
  set_tests_properties(gpu-wide-cuda PROPERTIES LABELS gpu ENVIRONMENT TRUELINE_TEST_DEVICES=cuda)

  # Registers are assigned after PTX, so only the assembler knows of spills.
  foreach(unit pointwise_quads rows_quads optimizer_f32 mx product_row_mxfp4)
    add_test(NAME no-spills-${unit} COMMAND ${TRUELINE_NVCC} -x cu -fmad=false -arch=sm_90 -cubin
      -Xptxas --warn-on-spills,--warning-as-error ${TL_GPU_SOURCE_DIR}/${unit}.cl -o ${unit}.cubin)
    set_tests_properties(no-spills-${unit} PROPERTIES LABELS gpu)
  endforeach()
endif()

if(TARGET gpu-test-hip AND "gfx90a" IN_LIST TRUELINE_HIP_ARCHITECTURES
   AND "gfx942" IN_LIST TRUELINE_HIP_ARCHITECTURES)
  target_sources(test-gpu-drivers PRIVATE ${here}/scratch.c)
endif()
