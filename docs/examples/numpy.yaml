name: numpy
description: NumPy and CuPy, through a worker, beside our own eigh.
vars: {python: python3}
backends:
  - cpu
  - {name: numpy, worker: ["${python}", numpy_worker.py], env: {OMP_NUM_THREADS: 1}}
  - {name: cupy, worker: ["${python}", numpy_worker.py], device: cuda}
defaults: {threads: 1}
cases:
  - workload: eigh
    batch: 256
    matrix:
      n: [3, 16]
      dtype: [f32, c128]
