name: runtimes
description: An exported program on our engine, OpenVINO and ONNX Runtime.
vars: {python: python3, model: model.pt2, input: random}
backends:
  - cpu
  - {name: openvino, worker: ["${python}", runtime_worker.py], options: {runtime: openvino}}
  - {name: onnxruntime, worker: ["${python}", runtime_worker.py], options: {runtime: onnxruntime}}
defaults: {threads: 1}
cases:
  - {workload: program, file: "${model}", input: "${input}"}
