name: allocator
description: peak memory and fragmentation under growing buffers, in fixed and expandable segments
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - gpus
  - {name: torch, python: "${python}", device: auto}
defaults: {rounds: 3}
cases:
  - workload: allocator
    matrix:
      size: [1048576, 4194304, 8388608]
      segments: [fixed, expandable]
  # 192 MiB, a fifth more than is live at the end.
  - workload: allocator
    size: 8388608
    limit: 201326592
    matrix:
      segments: [fixed, expandable]
