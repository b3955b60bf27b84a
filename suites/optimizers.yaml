name: optimizers
description: fused optimizer steps beside unfused ones, and beside PyTorch's fused and foreach
vars:
  muon_size: 1048576
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-gpu, type: torch, python: "${python}", device: auto, when: gpu}
  - gpus
defaults: {workload: optimizer, timeout: 300s, rounds: 3}
x-lists:
  - &large {tensors: 8, size: 4194304, rounds: 2}
  - &small {tensors: 1000, size: 1024}
  - &narrow-sgd
    backend: torch
    versions: torch < 2.14
    reason: PyTorch's fused SGD on the CPU leaves most of a bf16 or f16 tensor unchanged
cases:
  # Few large tensors.
  - {<<: *large, algorithm: adamw, matrix: {fused: [true, false]}}
  - {<<: *large, algorithm: adamw, dtype: bf16}
  - {<<: *large, algorithm: adamw, threads: 2, backends: &host [cpu, torch]}
  - {<<: *large, algorithm: adagrad}
  - {<<: *large, algorithm: sgd, momentum: 0.9}
  # Many small ones.
  - {<<: *small, algorithm: adamw, matrix: {dtype: [f32, bf16], fused: [true, false]}}
  # PyTorch's threads meet after each tensor, so on a busy machine 100 steps would take minutes.
  - {<<: *small, algorithm: adamw, threads: 2, drift: false, backends: *host}
  - {<<: *small, matrix: {algorithm: [adam, adagrad]}}
  - {<<: *small, algorithm: sgd, momentum: 0.9}
  - {<<: *small, algorithm: sgd, momentum: 0.9, dtype: bf16, known_wrong: [*narrow-sgd]}
  - {<<: *small, algorithm: sgd, momentum: 0.9, dtype: bf16, fused: false}
  # Models.
  - {shapes: gpt2, algorithm: adamw, dtype: bf16, rounds: 2}
  - {shapes: resnet50, algorithm: sgd, momentum: 0.9, weight_decay: 0.0001, rounds: 2}
  # 1024 by 1024. On a CPU without bf16 dot products PyTorch takes minutes over it, which
  # --set muon_size=65536 makes seconds.
  - {algorithm: muon, size: "${muon_size}", rounds: 1}
