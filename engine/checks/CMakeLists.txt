add_library(checks STATIC
  attention.c linear.c model_shapes.c mx.c optimizer_inputs.c optimizer_measure.c product_error.c
  eigh/eigh_expected.c eigh/eigh_families.c eigh/eigh_generate.c eigh/eigh_measure.c
  eigh/eigh_read.c)
target_link_libraries(checks PUBLIC trueline reference-solvers OpenMP::OpenMP_C m)
target_compile_options(checks PRIVATE -O3 -fno-math-errno)
