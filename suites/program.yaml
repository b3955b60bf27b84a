name: program
description: whole programs from .pt2 files, as graphs and eagerly, beside PyTorch's eager mode
backends:
  - cpu
  - {name: torch, baseline: true}
  - {name: cuda, when: gpu}
  - {name: torch-cuda, type: torch, device: cuda, when: gpu}
  - {name: hip, when: gpu}
  - {name: level-zero, when: gpu}
  - {name: opencl, when: gpu}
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
    backends: [cpu, cuda, hip, level-zero, opencl]
    tolerance: {relative_error: 1e-5}
    matrix:
      file: [mlp-cond, gpt2-tiny, gpt2-block]
