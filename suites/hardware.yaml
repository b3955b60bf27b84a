name: hardware
description: a machine's character, from our kernels and from PyTorch on each vendor's own libraries
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - openblas
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-gpu, type: torch, python: "${python}", device: auto, when: gpu}
  - gpus
  - {name: cublas, when: gpu}
  - {name: cusolver, when: gpu}
# One thread compares cores. Give --threads to compare whole processors.
defaults: {rounds: 5, timeout: 300s}
cases:
  # Bound by arithmetic.
  - {workload: linear, n: 1024, k: 1024, matrix: {m: [16, 128, 1024]}}
  - workload: eigh
    matrix:
      include: [{n: 8, batch: 16384}, {n: 32, batch: 1024}, {n: 128, batch: 32}]
  - {workload: attention, batch: 1, heads: 8, seq: 1024, dim: 64, mask: causal}
  # Bound by memory.
  - {workload: linear, m: 1, n: 8192, k: 4096, matrix: {weight: [f32, mxfp4]}}
  - {workload: optimizer, algorithm: adamw, tensors: 4, size: 2097152}
  - {workload: mx-quantize, rows: 2048, cols: 4096}
  # Bound by launching.
  - {workload: optimizer, algorithm: adamw, tensors: 1000, size: 1024}
  - {workload: cond, width: 64, mode: graph}
  # All of these together.
  - {workload: program, file: gpt2-block}
