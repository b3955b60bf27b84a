name: conformance
description: hard inputs on every back end; meant for 'trueline verify'
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - reference
  - cpu
  - {name: openblas, baseline: true}
  - {name: gpus, when: always}
  - cublas
  - cusolver
  - name: torch
    python: "${python}"
    known_wrong:
      - case: "eigh/*/input=nonfinite/*"
        reason: one matrix with NaN or Inf makes torch.linalg.eigh raise, and the rest of the batch is lost
      # Which matrices these are depends on the CPU. They are those seen on two kinds of AMD EPYC.
      - case: eigh/batch=35/input=mixed/n=17
        reason: &mkl with MKL on some CPUs, torch.linalg.eigh gives NaN or raises for a finite matrix of low rank in single precision
      - {case: eigh/batch=35/dtype=c64/input=mixed/n=32, reason: *mkl}
      - {case: eigh/batch=19/input=low-rank/n=21, reason: *mkl}
      - {case: eigh/batch=19/dtype=c64/input=low-rank/n=21, reason: *mkl}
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
  # Sizes just beyond an H100's local memory, and eigenvectors in the other layout.
  - workload: eigh
    batch: 2
    matrix:
      include:
        - {n: 236}
        - {n: 166, dtype: f64}
        - {n: 170, dtype: c64}
  - {workload: eigh, n: 5, batch: 23, v_layout: rows, matrix: {dtype: *dtypes}}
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
  # Ties, the ends of f32's range, NaN and Inf, and rows that end within a block.
  - workload: mx-quantize
    rows: 33
    matrix:
      format: &mx_formats [mxfp4, mxfp6_e2m3, mxfp6_e3m2, mxfp8_e4m3, mxfp8_e5m2, mxint8]
      input: [boundaries, extremes]
      include:
        - {input: boundaries, cols: 128, scale: rceil}
        - {input: extremes, cols: 100}
  - workload: mx-dequantize
    rows: 33
    cols: 128
    input: extremes
    matrix: {format: *mx_formats}
  - {workload: mx-quantize, rows: 9, cols: 96, input: extremes, scale: even, dtype: bf16}
  - {workload: mx-quantize, rows: 9, cols: 33, input: extremes, scale: ceil, dtype: f16}
  - {workload: mx-quantize, rows: 9, cols: 96, input: boundaries, dtype: f16}
  - {workload: mx-dequantize, rows: 9, cols: 33, input: extremes, matrix: {dtype: [bf16, f16]}}
  - {workload: mx-quantize, rows: 0}
  # Sizes that fill no tile, vector or block, for one row and for many.
  - workload: linear
    n: 37
    k: 75
    bias: true
    matrix:
      m: [1, 13]
      weight: [f32, bf16, f16, f8_e4m3, f8_e5m2, mxfp4, mxfp6_e2m3, mxfp6_e3m2, mxfp8_e4m3, mxfp8_e5m2, mxint8]
  - {workload: linear, n: 70, k: 600, layout: kn, threads: 3, matrix: {m: [3, 67]}}
  - {workload: linear, m: 13, n: 37, k: 75, weight: bf16, dtype: bf16}
  - {workload: linear, m: 13, n: 37, k: 75, weight: f16, dtype: f16}
  - {workload: linear, m: 13, n: 37, k: 75, weight: f64, dtype: f64}
  - {workload: linear, m: 13, n: 37, k: 300, weight: f64, dtype: f64}
  - {workload: linear, m: 131, n: 140, k: 75, kernel: tile128, backends: [reference, gpus]}
  - {workload: linear, n: 5, bias: true, matrix: {m: [0, 2], k: [0, 1]}}
  - {workload: mx-roundtrip, rows: 5, cols: 33, matrix: {container: [safetensors, pt2]}}
  - workload: tensor-op
    rows: 37
    cols: 70
    matrix:
      op: [sum, argmax, var, cumsum, softmax, layer_norm, gather]
  - {workload: tensor-op, rows: 37, expr: "where(a > 0, tanh(a * b), gelu(c))", transposed: true}
  # Rows of whole quads, and one row through MXFP4, have kernels of their own on GPUs.
  - {workload: tensor-op, rows: 5, cols: 260, matrix: {op: [pointwise, sum, softmax, layer_norm], dtype: [f32, bf16]}}
  - {workload: linear, m: 1, n: 37, k: 96, weight: mxfp4}
  - {workload: tensor-op, rows: 37, expr: a * c, dtype: bf16, transposed_out: true}
  - {workload: tensor-op, rows: 37, op: max, dim: 0, dtype: bf16}
  - {workload: tensor-op, rows: 37, cols: 70, dtype: f64, matrix: {op: [pointwise, softmax]}}
  # The probes, on which every limit rests.
  - {workload: probe, size: 5003, backends: [reference, cpu, gpus], matrix: {kind: [read, copy, update]}}
  - {workload: probe, kind: fma, size: 1003, steps: 19, backends: [reference, cpu, gpus], matrix: {dtype: [f32, f64]}}
  # Whole programs: a branch, eigh, attention, and linear layers on MX weights.
  - workload: program
    backends: [reference, cpu, gpus, torch]
    sizes: 3
    tolerance: {relative_error: 1e-5}
    matrix:
      include:
        - {file: mlp-cond}
        - {file: mlp-cond, mode: eager}
        - {file: whitening}
        - {file: gpt2-tiny}
        - {file: mx-mlp}
  # Optimizers: each option, on lists with an empty tensor and odd lengths.
  - &optimizer
    workload: optimizer
    shapes: ragged
    tensors: 4
    size: 4133
    drift: false
    algorithm: adamw
    matrix: {dtype: [f32, f64, bf16, f16], fused: [true, false]}
  - <<: *optimizer
    amp: true
    device_lr: true
    maximize: true
    weight_decay: 0.3
    matrix:
      include:
        - {algorithm: adam, amsgrad: true, step: 7, betas: "0.8,0.9"}
        - {algorithm: adamw, step: 100000, dtype: f64, fused: false}
        - {algorithm: adagrad, lr_decay: 0.05, initial_accumulator_value: 0.5, step: 2}
        - {algorithm: sgd, momentum: 0.9, dampening: 0.5}
        - {algorithm: sgd, momentum: 0.9, nesterov: true, step: 3, dtype: bf16, fused: false}
  - {workload: optimizer, tensors: 2, size: 33, matrix: {algorithm: [adam, adagrad, sgd]}}
  - {workload: optimizer, tensors: 0}
  - {<<: *optimizer, size: 20011, threads: 3, matrix: {algorithm: [adagrad]}}
  - <<: *optimizer
    algorithm: sgd
    matrix: {dtype: [bf16, f16]}
    known_wrong:
      - {backend: torch, versions: torch < 2.14, reason: PyTorch's fused SGD on the CPU leaves most of a bf16 or f16 tensor unchanged}
  - {workload: optimizer, algorithm: sgd, size: 35, grad_layout: transposed, fused: false}
  - workload: optimizer
    algorithm: sgd
    size: 35
    grad_layout: transposed
    known_wrong:
      - {backend: torch, reason: PyTorch's fused step on the CPU ignores a gradient's strides}
  - workload: optimizer
    algorithm: muon
    size: 480
    drift: false
    matrix:
      include:
        - {tensors: 3, shapes: ragged}
        - {rows: 12, adjust_lr_fn: spectral_unclamped}
        - {rows: 40, dtype: bf16, weight_decay: 2, adjust_lr_fn: match_rms_adamw, step: 5}
        - {rows: 12, dtype: f64, nesterov: false, ns_steps: 4, amp: true, grad_layout: transposed}
  - workload: optimizer
    algorithm: muon
    size: 64
    dtype: bf16
    nesterov: false
    known_wrong:
      - {backend: torch, versions: torch < 2.15, reason: PyTorch's Muon normalises a bf16 momentum buffer in place}
  # Each capture is judged on both of its branches.
  - workload: cond
    width: 19
    length: 7
    matrix:
      mode: [eager, graph]
      body: [layers, chain, loop, training]
  - {workload: cond, width: 19, predicate: alternating, matrix: {body: [layers, training]}}
  # Lengths with a tail, on both sides of the size up to which inputs are staged.
  - workload: collective
    matrix:
      include:
        - {bytes: 1004}
        - {bytes: 40012, ranks: 3}
        - {bytes: 606, ranks: 3, op: reduce_scatter, dtype: bf16}
        - {bytes: 1000, dtype: f64}
        - {bytes: 20008, op: all_gather}
        - {bytes: 1000, op: all_to_all}
        - {bytes: 1000, op: broadcast, root: 1}
  # Lengths that fill no tile, shared key heads, and queries that see no key.
  - workload: attention
    heads: 4
    kv_heads: 2
    seq: 75
    dim: 24
    matrix:
      include:
        - {mask: causal, queries: 80}
        - {mask: causal, dim: 128, dtype: bf16}
        - {mask: window, window: 9, dtype: bf16, stages: 1}
        - {mask: document, softcap: 2, dtype: f16}
        - {mask: causal, alibi: true, batch: 2, queries: 3, page_size: 16, stages: 3}
        - {mask_mod: "(q_idx - kv_idx) % 7 < h", score_mod: "score * 0.5 + (kv_idx < 4)"}
        - {mask: causal, queries: 1, seq: 300, kv_heads: 1, page_size: 16}
        - {mask: document, heads: 1, kv_heads: 1, dim: 72}
        - {score_mod: "score * 0.5", queries: 2}
  - workload: rope
    seq: 19
    dim: 22
    matrix:
      include:
        - {positions: true, batch: 2}
        - {pairing: interleaved, rotary_dim: 12, dtype: bf16}
  # The probes that only the hardware suite runs.
  - {workload: probe, kind: read, passes: 5, backends: [reference, cpu, gpus], matrix: {size: [77, 8269]}}
  - {workload: probe, kind: chase, size: 1000, steps: 100, backends: [reference, cpu, gpus]}
