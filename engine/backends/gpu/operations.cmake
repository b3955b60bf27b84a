# The operations that our GPU kernels serve, for every vendor. `kernels` names the host side, which
# defines `const tl_kernel tl_gpu_NAME` for each name, and `tl_gpu_unit` the device's side. A device
# loads a unit when it first needs it, so one without f64 never sees a double.
tl_table(gpu-layer tl_gpu_kernels tl_kernel trueline/backend.h)
function(kernels)
  tl_table_add(gpu-layer tl_gpu ${ARGN})
endfunction()

# What the launch layer itself needs.
kernels(cond_flags)
tl_gpu_unit(cond_flags control.cl TL_CONDITIONALS=0)
tl_gpu_unit(conditionals control.cl TL_CONDITIONALS=1)
tl_gpu_unit(team_f32 team.cl TL_REAL_BITS=32)
tl_gpu_unit(team_f64 team.cl TL_REAL_BITS=64)
tl_gpu_unit(timing timing.cl)

kernels(eigh FROM ops/eigh.c ops/eigh_layout.c)
set(dtypes f32 f64 c64 c128)
set(real_bits 32 64 32 64)
set(is_complex 0 0 1 1)
foreach(dtype bits complex IN ZIP_LISTS dtypes real_bits is_complex)
  set(scalar TL_REAL_BITS=${bits} TL_COMPLEX=${complex})
  tl_gpu_unit(eigh_thread4_${dtype} eigh/eigh_thread.cl ${scalar})
  foreach(lanes 8 16 32)
    tl_gpu_unit(eigh_subgroup${lanes}_${dtype} eigh/eigh_subgroup.cl ${scalar} LANES=${lanes})
  endforeach()
  tl_gpu_unit(eigh_staging_${dtype} eigh/eigh_staging.cl ${scalar})
  tl_gpu_unit(eigh_block_local_${dtype} eigh/eigh_block.cl ${scalar} IN_LOCAL=1)
  tl_gpu_unit(eigh_block_global_${dtype} eigh/eigh_block.cl ${scalar} IN_LOCAL=0)
endforeach()

kernels(adam adamw sgd adagrad muon FROM ops/muon.c ops/optimizer.c ops/optimizer_table.c)
tl_gpu_unit(optimizer_f32 optimizers/optimizer.cl TL_REAL_BITS=32)
tl_gpu_unit(optimizer_f64 optimizers/optimizer.cl TL_REAL_BITS=64)

kernels(mx_quantize mx_dequantize FROM ops/mx.c)
tl_gpu_unit(mx mx.cl)

kernels(linear matmul FROM ops/library.c ops/linear.c ops/product.c)
tl_gpu_unit(product_vector_f32 products/product_vector.cl TL_REAL_BITS=32)
tl_gpu_unit(product_row_mxfp4 products/product_row.cl TL_REAL_BITS=32)
tl_gpu_unit(product_tile64_f32 products/product_tile.cl TL_REAL_BITS=32 TILE=64)
tl_gpu_unit(product_tile64_f64 products/product_tile.cl TL_REAL_BITS=64 TILE=64)
tl_gpu_unit(product_tile128_f32 products/product_tile.cl TL_REAL_BITS=32 TILE=128)

kernels(pointwise gather reduce cumsum softmax layer_norm FROM ops/gather.c ops/pointwise.c
  ops/rows.c ops/tensor_job.c)
tl_gpu_unit(pointwise_f32 tensor/pointwise.cl TL_REAL_BITS=32)
tl_gpu_unit(pointwise_f64 tensor/pointwise.cl TL_REAL_BITS=64)
tl_gpu_unit(pointwise_quads tensor/pointwise_quads.cl TL_REAL_BITS=32)
tl_gpu_unit(rows_quads tensor/rows_quads.cl TL_REAL_BITS=32)
tl_gpu_unit(rows_f32 tensor/rows.cl TL_REAL_BITS=32)
tl_gpu_unit(rows_f64 tensor/rows.cl TL_REAL_BITS=64)
tl_gpu_unit(gather tensor/gather.cl TL_REAL_BITS=32)

kernels(attention rope FROM ops/attention.c)
function(attention_units name)
  set(unit attention/attention.cl TL_REAL_BITS=32 ${ARGN})
  tl_gpu_unit(${name} ${unit} FUNCTIONS=0)
  tl_gpu_unit(${name}_functions ${unit} FUNCTIONS=1)
  set(TL_GPU_UNITS ${TL_GPU_UNITS} PARENT_SCOPE)
endfunction()
attention_units(attention_64x32 DIM=64 THREAD_ROWS=4 THREAD_KEYS=4)
attention_units(attention_64x16 DIM=128 THREAD_ROWS=4 THREAD_KEYS=2)
attention_units(attention_16x8 DIM=256 THREAD_ROWS=1 THREAD_KEYS=1)
tl_gpu_unit(attention_helpers attention/attention_helpers.cl TL_REAL_BITS=32)
tl_gpu_unit(rope attention/rope.cl TL_REAL_BITS=32)

kernels(probe_read probe_copy probe_update probe_fma probe_chase FROM ops/probes.c)
tl_gpu_unit(probe_memory probe_memory.cl)
tl_gpu_unit(probe_fma_f32 probe_fma.cl TL_REAL_BITS=32)
tl_gpu_unit(probe_fma_f64 probe_fma.cl TL_REAL_BITS=64)

tl_table_add(gpu-layer tl probe_growth) # See engine/plan/growth.h.
