# Trueline's own kernels, each side's as a plug-in. From a checkout:
#   trueline gate suites/self.yaml --base main
name: self
description: The cpu back end of two revisions of Trueline
vars: {build: ../build-gate}

build:
  - [cmake, -S, .., -B, "${build}", -DTRUELINE_ENGINE_ONLY=ON, -DTRUELINE_GPU=OFF]
  - [cmake, --build, "${build}", --target, backend-cpu, --parallel, 4]

backends:
  - {name: cpu, plugin: "${build}/lib/trueline/cpu.so", required: true}

# Batches make a call last about a millisecond, so that the sides alternate quickly.
cases:
  - workload: eigh
    matrix:
      n: [3, 8, 32, 128]
      dtype: [f32, f64, c64]
      include:
        - {n: 3, batch: 4096}
        - {n: 8, batch: 1024}
        - {n: 32, batch: 64}
        - {n: 128, batch: 2}
  - {workload: eigh, n: 16, batch: 512, dtype: f32, vectors: false}
