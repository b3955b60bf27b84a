# The built-in operations. The sources of a line define `const tl_op_def tl_op_NAME` for each name.
target_sources(trueline PRIVATE ops/registry.c ops/tensor/walk.c)
tl_table(trueline tl_builtin_ops tl_op_def trueline/op.h)
function(operations)
  tl_table_add(trueline tl_op ${ARGN})
endfunction()

operations(eigh FROM ops/eigh.c)
operations(adam adamw sgd adagrad muon FROM ops/optimizers/optimizer.c
  ops/optimizers/optimizer_names.c ops/optimizers/optimizer_operands.c
  ops/optimizers/optimizer_plan.c)
operations(mx_quantize mx_dequantize FROM ops/mx.c)
operations(linear matmul FROM ops/linear.c)
operations(convolution pack_filters FROM ops/convolution.c)
operations(pointwise FROM ops/tensor/pointwise.c ops/tensor/fuse.c)
operations(reduce cumsum softmax layer_norm FROM ops/tensor/rows.c)
operations(gather FROM ops/tensor/gather.c)
operations(scatter FROM ops/scatter.c)
operations(attention FROM ops/attention.c ops/attention_functions.c)
operations(rope FROM ops/rope.c)
operations(probe_read probe_copy probe_update probe_fma probe_dot probe_chase FROM ops/probes.c)
operations(probe_growth FROM ops/growth.c)
operations(collective FROM ops/collective.c)
