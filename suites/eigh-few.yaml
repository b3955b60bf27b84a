name: eigh-few
description: eigh on one matrix or a few, where batching gains least, beside OpenBLAS
backends: [cpu, {name: openblas, baseline: true}]
cases:
  - workload: eigh
    matrix:
      dtype: [f32, c128]
      vectors: [true, false]
      n: [1, 2, 4, 9, 17, 33, 65, 200, 700]
  - workload: eigh
    matrix:
      dtype: [f64]
      batch: [1, 3]
      n: [2, 5, 9, 24, 48, 130, 400]
