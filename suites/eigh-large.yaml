name: eigh-large
description: eigh at the sizes of Shampoo and SOAP, on one thread and two, beside OpenBLAS and PyTorch
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: openblas, baseline: true}
  - {name: torch, python: "${python}"}
defaults: {timeout: 300s}
cases:
  - workload: eigh
    matrix:
      dtype: [f32, f64]
      threads: [1, 2]
      n: [176, 300, 600, 1100]
  - workload: eigh
    batch: 3
    matrix:
      threads: [1, 2]
      n: [176, 600]
  - {workload: eigh, n: 2000, threads: 2}
