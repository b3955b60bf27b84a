name: attention
description: fused attention and rope against scaled_dot_product_attention and compiled FlexAttention
vars:
  python: "" # The interpreter that has PyTorch; if empty, TRUELINE_PYTHON.
backends:
  - cpu
  - {name: torch, python: "${python}", baseline: true}
  - {name: torch-compile, type: torch, python: "${python}", compile: true}
  - gpus
  - {name: torch-cuda, type: torch, python: "${python}", device: cuda, when: gpu}
  - {name: torch-cuda-compile, type: torch, python: "${python}", device: cuda, compile: true, when: gpu}
defaults: {threads: 1, timeout: 300s}
cases:
  - {workload: attention, mask: causal}
  - {workload: attention, mask: window, seq: 4096}
  - {workload: attention, mask: causal, softcap: 30, seq: 512}
  - {workload: rope}
  # Each compiled case costs seconds, so the rest have only eager peers.
  - workload: attention
    backends: &eager [cpu, torch, gpus, torch-cuda]
    matrix:
      mask: [none, causal, window]
      seq: [256, 512, 1024, 2048, 4096]
      exclude:
        - {mask: none, seq: 4096}
        - {mask: causal, seq: 4096}
        - {mask: causal, seq: 1024} # These two are above.
        - {mask: window, seq: 4096}
  - workload: attention
    backends: *eager
    matrix:
      include:
        - {mask: causal, seq: 128, heads: 12}
        - {mask: causal, seq: 512, dtype: bf16}
        - {mask: causal, seq: 512, dim: 128, kv_heads: 2}
        - {mask: causal, seq: 512, alibi: true}
        - {mask: document}
        - {mask_mod: "abs(q_idx - kv_idx) < 64 or kv_idx < 4", seq: 2048, heads: 2}
        # Decoding one token.
        - {queries: 1, seq: 4096}
        - {queries: 1, seq: 4096, heads: 32, kv_heads: 8, dim: 128, page_size: 16}
  - {workload: rope, backends: *eager, pairing: interleaved}
  - {workload: rope, backends: *eager, dtype: bf16}
  - workload: attention
    backends: [gpus]
    mask: causal
    seq: 2048
    dtype: bf16
    matrix: {stages: [1, 2, 3, 4]}
