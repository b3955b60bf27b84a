name: allocator
description: peak memory and fragmentation under growing buffers, in fixed and expandable segments
backends:
  - cpu
  - {name: cuda, when: gpu}
  - {name: hip, when: gpu}
  - {name: level-zero, when: gpu}
  - {name: opencl, when: gpu}
  - {name: torch, device: auto}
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
