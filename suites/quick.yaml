name: quick
description: a first look at every operation, in under a minute
backends:
  - cpu
  - {name: openblas, baseline: true}
  - gpus
  - {name: cublas, when: gpu}
  - {name: cusolver, when: gpu}
defaults: {rounds: 3}
cases:
  - workload: eigh
    matrix:
      include:
        - {n: 3, batch: 8192}
        - {n: 8, batch: 2048}
        - {n: 16, batch: 512}
        - {n: 32, batch: 256}
        - {n: 64, batch: 64}
        - {n: 3, batch: 8192, dtype: f64}
        - {n: 8, batch: 2048, dtype: f64}
        - {n: 16, batch: 512, dtype: f64}
        - {n: 32, batch: 256, dtype: f64}
        - {n: 16, batch: 512, input: mixed}
  - {workload: allocator, buffers: 2, matrix: {segments: [fixed, expandable]}}
  - {workload: linear}
  - {workload: linear, weight: mxfp4, backends: [cpu, gpus]}
  - {workload: linear, m: 64, n: 256, k: 256, bias: true}
  - {workload: mx-quantize, rows: 256, matrix: {format: [mxfp4, mxfp8_e4m3]}}
  - {workload: mx-dequantize, rows: 256}
  - {workload: mx-roundtrip, rows: 256}
  - {workload: tensor-op, matrix: {op: [pointwise, softmax, layer_norm]}}
  - {workload: program, backends: [cpu, gpus], matrix: {file: [mlp-cond, gpt2-tiny]}}
  - {workload: optimizer, algorithm: adamw, tensors: 100, matrix: {fused: [true, false]}}
  - {workload: optimizer, algorithm: muon, size: 16384}
  - {workload: cond, matrix: {body: [layers, chain], mode: [eager, graph]}}
  - {workload: collective, backends: [cpu], matrix: {bytes: [4096, 1048576]}}
  - {workload: attention, heads: 2, seq: 256, matrix: {mask: [causal, window]}}
  - {workload: rope, seq: 256}
