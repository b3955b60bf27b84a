tl_add_test(eigh LIBRARIES checks LABELS kernels
  SOURCES eigh/eigh_rig.c eigh/eigh_accuracy.c eigh/eigh_files.c eigh/eigh_known_values.c eigh/eigh_layouts.c)
tl_add_test(eigh-checks LIBRARIES checks
  SOURCES eigh/eigh_rig.c eigh/eigh_checks.c eigh/eigh_inputs.c eigh/eigh_reading.c eigh/eigh_reference.c)
tl_add_test(optimizers LIBRARIES checks LABELS kernels
  SOURCES optimizers/optimizer_rig.c optimizers/optimizer_kernels.c optimizers/optimizer_known_values.c optimizers/optimizer_plans.c)
if(TRUELINE_TESTS)
  add_dependencies(test-optimizers cpu-portable)
endif()
tl_add_test(narrow SOURCES mx/narrow.c)
tl_add_test(tensor-ops LABELS kernels SOURCES tensor/tensor_rig.c tensor/pointwise.c tensor/pointwise_fusion.c tensor/rows.c
  tensor/drawn_shapes.c)
tl_add_test(attention LABELS kernels SOURCES tensor/tensor_rig.c tensor/attention.c tensor/bounds.c
  LIBRARIES reference-solvers)
tl_add_test(convolution LABELS kernels SOURCES tensor/tensor_rig.c tensor/convolution.c tensor/scatter.c)
if(TRUELINE_TESTS)
  add_dependencies(test-convolution cpu-portable)
  add_dependencies(test-attention cpu-portable)
  add_dependencies(test-tensor-ops cpu-portable)
endif()
tl_add_test(mx LIBRARIES checks LABELS kernels SOURCES mx/mx_rig.c mx/mx_kernels.c mx/mx_known_values.c)
tl_add_test(dlpack SOURCES dlpack.c dlpack_layout.c)
include(manual_example.cmake)

if(TRUELINE_TESTS)
  add_library(qemu-exec MODULE qemu_exec.c)
  set_target_properties(qemu-exec PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
