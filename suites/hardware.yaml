name: hardware
description: a whole device's peaks, memory and speed at each kind of work, in under ten minutes
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
  sustain: 20s
backends:
  - cpu
  - openblas
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-gpu, type: torch, python: "${python}", device: auto, when: gpu}
  - gpus
  - {name: cublas, when: gpu}
  - {name: cusolver, when: gpu}
# Every machine gets the same sizes. A library with no fast kernel for a dtype may need minutes for
# one call, so it is skipped.
defaults: {rounds: 3, threads: all, timeout: 300s, skip_after: 5s}

x-product: &product {workload: probe, kind: product, size: 4096, steps: 2048}
x-ours: &ours [cpu, gpus]
x-streamers: &streamers [cpu, gpus, torch-gpu]
x-on-gpus: &on-gpus [gpus, torch-gpu]

cases:
  - {<<: *product, dtype: f64, kind_of_work: f64 products}
  - {<<: *product, kind_of_work: f32 products}
  - {<<: *product, precision: tf32, kind_of_work: tf32 products, backends: [torch-gpu, cublas, gpus]}
  - {<<: *product, dtype: bf16, kind_of_work: bf16 products, sustain: "${sustain}"}
  - {<<: *product, dtype: f16, kind_of_work: f16 products}
  - {<<: *product, dtype: f8_e4m3, kind_of_work: fp8 products, backends: [torch-gpu]}
  - {workload: attention, kind_of_work: attention, dtype: bf16, mask: causal,
     batch: 1, heads: 16, seq: 2048, dim: 128}
  - workload: eigh
    kind_of_work: small eigenproblems
    matrix:
      include: [{n: 8, batch: 65536}, {n: 32, batch: 4096}]
  # Each of these moves 512 MiB or more, which is twice the largest cache of a GPU.
  - {workload: probe, kind: read, size: 256M, kind_of_work: memory traffic, backends: *streamers}
  - {workload: probe, kind: copy, size: 128M, kind_of_work: memory traffic, backends: *streamers}
  - {workload: linear, kind_of_work: token decoding, dtype: bf16, m: 1, n: 32768, k: 8192}
  - {workload: optimizer, kind_of_work: many small launches, algorithm: adamw, tensors: 1000, size: 1024}
  - {workload: cond, kind_of_work: many small launches, width: 64, mode: graph}
  - {workload: program, kind_of_work: whole models, file: gpt2-block}

  # The same cases on one core show how the processor scales.
  - {<<: *product, threads: 1, kind_of_work: work on one core, backends: [cpu, openblas, torch]}
  - {workload: probe, kind: read, size: 256M, threads: 1, kind_of_work: work on one core, backends: [cpu]}

  # The rest describe the device, and count towards no kind of work. These are its levels of
  # memory: 16 KiB, 128 KiB, 4 MiB and 1 GiB.
  - workload: probe
    kind: read
    backends: *ours
    matrix: &caches
      include: [{size: 4k, passes: 128k}, {size: 32k, passes: 16k}, {size: 1M, passes: 512}]
  - {workload: probe, kind: read, threads: 1, backends: [cpu], matrix: *caches}
  - {workload: probe, kind: chase, steps: 64k, threads: 1, backends: *ours,
     matrix: {size: [4k, 32k, 1M, 256M]}}
  - {workload: probe, size: 32M, threads: 1, backends: *on-gpus, matrix: {kind: [to_device, to_host]}}
  - {workload: probe, kind: launch, size: 1, threads: 1, backends: *on-gpus}
