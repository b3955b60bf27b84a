# What a GPT-2 small block does at 128 tokens, besides its matrix products.
name: tensor-ops
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends: [cpu, {name: torch, python: "${python}"}]
defaults: {threads: 1}
cases:
  - {workload: tensor-op, name: gelu, expr: gelu(a), cols: 3072}
  - {workload: tensor-op, name: gelu-tanh, expr: gelu_tanh(a), cols: 3072}
  - {workload: tensor-op, name: residual-add, expr: a + b}
  - {workload: tensor-op, name: bias-add, expr: a + c}
  - {workload: tensor-op, name: transposing-copy, expr: a, transposed: true}
  - {workload: tensor-op, name: layer-norm, op: layer_norm}
  - {workload: tensor-op, name: softmax, op: softmax, rows: 1536, cols: 128}
  - {workload: tensor-op, name: row-sums, op: sum}
  - {workload: tensor-op, name: column-sums, op: sum, dim: 0}
  - {workload: tensor-op, name: embedding, op: gather, dim: 0}
