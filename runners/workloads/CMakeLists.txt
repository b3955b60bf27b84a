target_sources(command PRIVATE registry.c step.c)

# The built-in workloads. The sources of a line define `const tl_workload tl_workload_NAME` for each
# name. Those that run users' programs come from external/.
tl_table(command tl_builtin_workloads tl_workload trueline/workload.h)
function(workloads)
  tl_table_add(command tl_workload ${ARGN})
endfunction()

workloads(eigh FROM operations/eigh.c)
workloads(optimizer FROM operations/optimizer.c operations/optimizer_operands.c)
workloads(mx_quantize mx_dequantize FROM operations/mx.c operations/mx_common.c)
workloads(mx_roundtrip FROM operations/mx_roundtrip.c)
workloads(linear FROM operations/linear.c)
workloads(attention rope FROM operations/attention.c)
workloads(tensor_op FROM operations/tensor_op.c operations/tensor_op_judge.c)
workloads(probe FROM probes/chase.c probes/probe.c probes/product.c probes/vectors.c)
workloads(allocator FROM allocator.c)
workloads(cond FROM graphs/cond.c graphs/cond_layers.c graphs/cond_training.c)
workloads(program FROM graphs/language.c graphs/program.c graphs/program_case.c graphs/program_judge.c
  graphs/program_samples.c)
workloads(kernel FROM kernel/hard.c kernel/judge.c kernel/kernel.c kernel/reference.c
  kernel/replay.c)
workloads(collective FROM collective.c)
workloads(command google_benchmark python size)

file(GLOB samples CONFIGURE_DEPENDS graphs/samples/*.json)
tl_add_data(programs ${samples})
