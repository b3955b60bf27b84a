name: mx
description: the MX codecs, linear on MX weights and round trips through files, beside PyTorch
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-compile, type: torch, python: "${python}", compile: true}
  - gpus
  - {name: torch-cuda, type: torch, python: "${python}", device: cuda, when: gpu}
defaults: {threads: 1, rounds: 3, timeout: 300s}
cases:
  # Speed, far beyond the caches.
  - workload: mx-quantize
    rows: 4096
    cols: 4096
    matrix: {format: &common [mxfp4, mxfp8_e4m3]}
  - workload: mx-dequantize
    rows: 4096
    cols: 4096
    matrix: {format: *common}
  # The other formats, and the error of each format and rule.
  - workload: mx-quantize
    backends: &eager [cpu, torch, gpus, torch-cuda]
    rows: 256
    matrix:
      format: &all [mxfp4, mxfp6_e2m3, mxfp6_e3m2, mxfp8_e4m3, mxfp8_e5m2, mxint8]
      scale: [floor, ceil, rceil, even]
  - workload: mx-dequantize
    backends: *eager
    rows: 256
    matrix: {format: *all}
  # One token through a layer, by the format of its weights.
  - workload: linear
    backends: *eager
    n: 8192
    k: 4096
    matrix: {weight: [f32, bf16, mxfp4]}
  # Within each back end, and from a writer to every other.
  - workload: mx-roundtrip
    backends: *eager
    matrix: {format: *common, container: &containers [safetensors, pt2]}
  - workload: mx-roundtrip
    backends: *eager
    rows: 4096
    cols: 4096
    container: pt2
    matrix: {format: *common}
  - workload: mx-roundtrip
    backends: [torch, gpus, torch-cuda]
    writer: cpu
    cols: 1000
    matrix: {format: [mxfp4, mxfp6_e3m2, mxfp8_e4m3], container: *containers}
  - workload: mx-roundtrip
    backends: [cpu, gpus]
    writer: torch
    cols: 1000
    matrix: {format: [mxfp4, mxfp6_e3m2, mxfp8_e4m3], container: *containers}
