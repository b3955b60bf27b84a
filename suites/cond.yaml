name: cond
description: branches and loops, launched eagerly and replayed as graphs, beside PyTorch
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - gpus
  # A Python `if`. PyTorch has no graphs on the CPU, so this is eager in both modes, and says so.
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-cond, type: torch, python: "${python}", options: {control: functional}}
  # A Python `if` when eager, and otherwise a CUDA graph with torch.cond.
  - {name: torch-gpu, type: torch, python: "${python}", device: auto, when: gpu}
defaults: {rounds: 3}
cases:
  - workload: cond
    matrix:
      mode: &modes [eager, graph]
      predicate: &predicates [true, false, alternating]
      width: [64, 1024]
  - workload: cond
    body: chain
    matrix: {mode: *modes, width: [64, 65536]}
  - workload: cond
    body: loop
    matrix: {mode: *modes}
  - workload: cond
    body: training
    width: 256
    matrix: {mode: *modes, predicate: *predicates}
