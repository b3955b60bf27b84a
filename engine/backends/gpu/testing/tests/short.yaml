name: short
description: one small case, to time on a test driver
backends: [cuda, hip, level-zero]
defaults: {rounds: 2, timeout: 300s}
cases:
  - {workload: eigh, n: 3, batch: 40, dtype: f32}
