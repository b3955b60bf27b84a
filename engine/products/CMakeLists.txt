# Each back end has its own copy, so that modules of different builds can be loaded together.
add_library(products STATIC blas.c muon.c product.c tuning.c)
target_link_libraries(products PUBLIC trueline)
set_target_properties(products PROPERTIES C_VISIBILITY_PRESET hidden)

tl_add_test(linear LIBRARIES checks products LABELS kernels
  SOURCES tests/rig.c tests/activations.c tests/epilogues.c tests/judge.c tests/tuning.c tests/values.c
    tests/workspace.c)
