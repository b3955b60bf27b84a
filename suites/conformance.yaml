name: conformance
description: hard inputs on every back end; meant for 'trueline verify'
backends:
  - reference
  - cpu
  - {name: openblas, baseline: true}
  - cuda
  - cusolver
  - hip
  - level-zero
  - opencl
  - name: torch
    known_wrong:
      - case: "eigh/*/input=nonfinite/*"
        reason: one matrix with NaN or Inf makes torch.linalg.eigh raise, and the rest of the batch is lost
      - case: "eigh/batch=35/input=mixed/n=17/*"
        reason: with MKL on some CPUs, the rank-one matrix of (1,0,1,0,...) gets NaN eigenvalues at every fourth place in a batch
defaults: {timeout: 300s, rounds: 2}
cases:
  # Each family alone, so that a fault has a name.
  - workload: eigh
    batch: 19
    other_triangle: nan
    matrix:
      input: [random, repeated, clustered, graded, low-rank, wilkinson, diagonal, block-diagonal,
              zero, near-overflow, near-underflow, nonfinite]
      dtype: &dtypes [f32, f64, c64, c128]
      n: [3, 21]
  # All families in one batch, at the sizes where kernels change.
  - workload: eigh
    input: mixed
    batch: 35
    other_triangle: nan
    matrix:
      dtype: *dtypes
      n: [0, 1, 2, 4, 7, 8, 9, 16, 17, 32, 33]
  - workload: eigh
    input: mixed
    batch: 12
    other_triangle: nan
    matrix:
      dtype: *dtypes
      n: [64, 65, 130]
  # The upper triangle, and eigenvalues alone.
  - workload: eigh
    input: mixed
    batch: 23
    other_triangle: nan
    matrix:
      dtype: *dtypes
      n: [3, 12, 40]
      uplo: [L, U]
      vectors: [true, false]
      exclude:
        - {uplo: L, vectors: true}
  # Batches that are empty, single, or shared among threads.
  - workload: eigh
    matrix:
      include:
        - {n: 6, batch: 0}
        - {n: 6, batch: 1}
        - {n: 200, batch: 1}
        - {n: 6, batch: 1031, input: mixed, threads: 3}
  # Blocks that are empty or tiny, that cross pages, and that need the cache released.
  - {workload: allocator, size: 5, buffers: 3, steps: 8, matrix: {segments: [fixed, expandable]}}
  - {workload: allocator, size: 700001, steps: 5, matrix: {segments: [fixed, expandable]}}
  - workload: allocator
    size: 3000001
    buffers: 1
    steps: 8
    limit: 33554432
    matrix: {segments: [fixed, expandable]}
