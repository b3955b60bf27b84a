# The solvers are a library of their own because the checks judge with them.
add_library(reference-solvers STATIC ../../solvers/eigh_solver.c ../../solvers/mx_codec.c)
target_sources(reference-solvers PRIVATE ../../solvers/attention_rows.c ../../solvers/evaluate.c ../../solvers/muon_step.c ../../solvers/optimizer_step.c)
target_link_libraries(reference-solvers PUBLIC trueline OpenMP::OpenMP_C m)
target_compile_options(reference-solvers PRIVATE -O3 -fno-math-errno)
set_target_properties(reference-solvers PROPERTIES C_VISIBILITY_PRESET hidden)

tl_add_backend(reference backend.c eigh.c linear.c mx.c optimizer.c probes.c)
target_link_libraries(backend-reference PRIVATE reference-solvers)
target_sources(backend-reference PRIVATE attention.c pointwise.c rows.c team.c)
