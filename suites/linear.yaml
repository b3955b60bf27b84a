name: linear
description: matrix products from one token to a GPT-2 block, with weights from f32 down to MXFP4
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - openblas
  - {name: torch, python: "${python}", baseline: true}
  - gpus
  - {name: cublas, when: gpu}
  - {name: torch-cuda, type: torch, python: "${python}", device: cuda, when: gpu}
defaults: {threads: 1}
cases:
  - {workload: linear, m: 1, n: 64, k: 64, bias: true}
  # One token through a large layer, where the size of the weights decides.
  - {workload: linear, m: 1, n: 8192, k: 4096, matrix: {weight: [f32, bf16, mxfp4]}}
  - {workload: linear, m: 1, n: 8192, k: 4096, weight: bf16, dtype: bf16}
  - workload: linear
    backends: [cpu, gpus]
    m: 1
    n: 8192
    k: 4096
    matrix: {weight: [f8_e4m3, mxfp8_e4m3, mxfp6_e2m3, mxint8]}
  # x is quantized in the call, and the product is in integers.
  - workload: linear
    backends: [cpu]
    n: 8192
    k: 4096
    weight: mxfp4
    activations: mxint8
    matrix: {m: [1, 8, 128]}
  - {workload: linear, n: 3072, k: 768, matrix: {m: [1, 4, 16], weight: [f32, mxfp4]}}
  - {workload: linear, m: 1, n: 3072, k: 768, layout: kn}
  # The four layers of a GPT-2 block at 128 tokens, as Linear and as addmm store their weights.
  - workload: linear
    m: 128
    bias: true
    matrix:
      include:
        - {n: 2304, k: 768}
        - {n: 768, k: 768}
        - {n: 3072, k: 768}
        - {n: 768, k: 3072}
        - {n: 2304, k: 768, layout: kn}
        - {n: 768, k: 768, layout: kn}
        - {n: 3072, k: 768, layout: kn}
        - {n: 768, k: 3072, layout: kn}
  - {workload: linear, m: 128, n: 3072, k: 768, matrix: {weight: [bf16, mxfp4]}}
  - {workload: linear, m: 1024}
  - {workload: linear, m: 1024, precision: tf32, backends: [cuda, cublas, torch-cuda]}
  - {workload: linear, m: 256, weight: bf16, dtype: bf16}
  - {workload: linear, m: 256, weight: f64, dtype: f64}
