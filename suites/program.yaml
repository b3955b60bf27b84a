name: program
description: whole programs from .pt2 files, as graphs and eagerly, beside PyTorch's eager mode
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: torch, python: "${python}", baseline: true}
  - gpus
  - {name: torch-cuda, type: torch, python: "${python}", device: cuda, when: gpu}
defaults: {timeout: 120s, rounds: 5}
cases:
  - workload: program
    tolerance: {relative_error: 1e-5}
    matrix:
      file: [mlp-cond, whitening, mx-mlp, gpt2-tiny, gpt2-block]
  - workload: program
    file: gpt2-block
    sizes: 16
    tolerance: {relative_error: 1e-5}
  - workload: program
    mode: eager
    backends: [cpu, gpus]
    tolerance: {relative_error: 1e-5}
    matrix:
      file: [mlp-cond, gpt2-tiny, gpt2-block]
