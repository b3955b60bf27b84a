# Plain algorithms in higher precision. The reference back end computes with them, and the checks
# judge with them.
add_library(reference-solvers STATIC
  attention_rows.c eigh_solver.c evaluate.c muon_step.c mx_codec.c optimizer_step.c)
target_link_libraries(reference-solvers PUBLIC trueline OpenMP::OpenMP_C m)
target_compile_options(reference-solvers PRIVATE -O3 -fno-math-errno)
set_target_properties(reference-solvers PROPERTIES C_VISIBILITY_PRESET hidden)
