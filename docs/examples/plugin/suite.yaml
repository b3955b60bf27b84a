name: plugins
description: The example plug-ins.
build:
  - [cmake, -B, build]
  - [cmake, --build, build]
workloads: [build/librow_norm.so]
backends:
  - cpu
  - {name: my-kernel, plugin: build/libkernel.so}
  - {name: my-device, plugin: build/libdevice.so}
  - {name: my-norm, plugin: build/librow_norm.so}
cases:
  - workload: eigh
    n: 2
    batch: 4096
    backends: [cpu, my-kernel, my-device]
    matrix:
      input: [random, nonfinite]
  - workload: example-row-norm
    backends: [my-norm]
    matrix:
      cols: [7, 1024]
