tl_add_backend(reference backend.c team.c)
target_link_libraries(backend-reference PRIVATE reference-solvers)

# The sources of a line define `const tl_kernel tl_reference_NAME` for each name.
tl_table(backend-reference tl_reference_kernels tl_kernel trueline/backend.h)
function(kernels)
  tl_table_add(backend-reference tl_reference ${ARGN})
endfunction()

kernels(eigh FROM eigh.c)
kernels(adam adamw sgd adagrad muon FROM optimizer.c)
kernels(mx_quantize mx_dequantize FROM mx.c)
kernels(linear matmul FROM linear.c)
kernels(pointwise gather FROM pointwise.c)
kernels(reduce cumsum softmax layer_norm FROM rows.c)
kernels(attention rope FROM attention.c)
kernels(probe_read probe_copy probe_update probe_fma probe_dot probe_chase FROM probes.c)
tl_table_add(backend-reference tl probe_growth scatter) # See growth.h and scatter.h in engine/plan.
