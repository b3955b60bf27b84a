name: eigh-gpu
description: eigh in batches that fill a GPU, beside cuSOLVER
backends:
  - gpus
  - {name: cusolver, when: gpu, baseline: true}
  - {name: cusolver-loop, when: gpu}
defaults: {timeout: 120s, rounds: 3}
cases:
  - workload: eigh
    backends: [gpus, cusolver]
    matrix:
      dtype: [f32, f64]
      n: [4, 8, 16, 32, 64, 128]
      include:
        - {n: 4, batch: 262144}
        - {n: 8, batch: 65536}
        - {n: 16, batch: 32768}
        - {n: 32, batch: 16384}
        - {n: 64, batch: 2048}
        - {n: 128, batch: 512}
  # One call for the whole batch against one call for each matrix.
  - {workload: eigh, n: 100, batch: 500}
