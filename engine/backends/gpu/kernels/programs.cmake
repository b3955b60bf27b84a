# Every program of kernels. A device loads a program when it first needs it, so one without f64
# never sees a double.

tl_gpu_program(mx mx.cl)
tl_gpu_program(timing timing.cl)
tl_gpu_program(cond_flags control.cl TL_CONDITIONALS=0)
tl_gpu_program(conditionals control.cl TL_CONDITIONALS=1)
tl_gpu_program(probe_memory probe_memory.cl)
tl_gpu_program(probe_fma_f32 probe_fma.cl TL_REAL_BITS=32)
tl_gpu_program(probe_fma_f64 probe_fma.cl TL_REAL_BITS=64)

set(dtypes f32 f64 c64 c128)
set(real_bits 32 64 32 64)
set(is_complex 0 0 1 1)
foreach(dtype bits complex IN ZIP_LISTS dtypes real_bits is_complex)
  set(scalar TL_REAL_BITS=${bits} TL_COMPLEX=${complex})
  tl_gpu_program(eigh_thread4_${dtype} eigh_thread.cl ${scalar})
  foreach(lanes 8 16 32)
    tl_gpu_program(eigh_subgroup${lanes}_${dtype} eigh_subgroup.cl ${scalar} LANES=${lanes})
  endforeach()
  tl_gpu_program(eigh_staging_${dtype} eigh_staging.cl ${scalar})
  tl_gpu_program(eigh_block_local_${dtype} eigh_block.cl ${scalar} IN_LOCAL=1)
  tl_gpu_program(eigh_block_global_${dtype} eigh_block.cl ${scalar} IN_LOCAL=0)
endforeach()
