name: eigh
description: batched eigh against n, in every dtype, beside OpenBLAS and PyTorch
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: openblas, baseline: true}
  - {name: torch, python: "${python}"}
  - opencl
  - gpus
  - {name: cusolver, when: gpu}
defaults: {timeout: 120s}
cases:
  - workload: eigh
    matrix:
      dtype: [f32, f64, c64, c128]
      n: &sizes [3, 8, 16, 32, 64, 128]
      include: &batches
        - {n: 3, batch: 16384}
        - {n: 8, batch: 4096}
        - {n: 16, batch: 2048}
        - {n: 32, batch: 512}
        - {n: 64, batch: 256}
        - {n: 128, batch: 64}
  - {workload: eigh, n: 120, batch: 64}
  - workload: eigh
    vectors: false
    matrix: {n: *sizes, include: *batches}
  - workload: eigh
    threads: 2
    backends: [cpu, openblas, torch]
    matrix: {n: *sizes, include: *batches}
  - workload: eigh
    backends: [cpu, openblas, torch, cuda, cusolver]
    matrix:
      dtype: [f32, c128]
      n: [3, 8, 32, 128, 512]
