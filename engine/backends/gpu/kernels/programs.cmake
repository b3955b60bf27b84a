# Every program of kernels. A device loads a program when it first needs it, so one without f64
# never sees a double.

tl_gpu_program(timing timing.cl)
tl_gpu_program(probe_memory probe_memory.cl)
tl_gpu_program(probe_fma_f32 probe_fma.cl TL_REAL_BITS=32)
tl_gpu_program(probe_fma_f64 probe_fma.cl TL_REAL_BITS=64)
