tl_add_test(eigh LIBRARIES checks LABELS kernels
  SOURCES eigh_rig.c eigh_accuracy.c eigh_files.c eigh_known_values.c eigh_layouts.c)
tl_add_test(eigh-checks LIBRARIES checks
  SOURCES eigh_rig.c eigh_checks.c eigh_inputs.c eigh_reading.c eigh_reference.c)
tl_add_test(optimizers LIBRARIES checks LABELS kernels
  SOURCES optimizer_rig.c optimizer_kernels.c optimizer_known_values.c optimizer_plans.c)
if(TRUELINE_TESTS)
  add_dependencies(test-optimizers cpu-portable)
endif()
tl_add_test(narrow SOURCES narrow.c)
tl_add_test(tensor-ops LABELS kernels SOURCES tensor_rig.c pointwise.c pointwise_fusion.c rows.c)
tl_add_test(attention LABELS kernels SOURCES tensor_rig.c attention.c bounds.c
  LIBRARIES reference-solvers)
if(TRUELINE_TESTS)
  add_dependencies(test-attention cpu-portable)
  add_dependencies(test-tensor-ops cpu-portable)
endif()
tl_add_test(mx LIBRARIES checks LABELS kernels SOURCES mx_rig.c mx_kernels.c mx_known_values.c)
tl_add_test(dlpack SOURCES dlpack.c dlpack_layout.c)
include(manual_example.cmake)

if(TRUELINE_TESTS)
  add_library(qemu-exec MODULE qemu_exec.c)
  set_target_properties(qemu-exec PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
