name: collectives
description: all-reduce and the other collectives among processes, against MPI and OpenSHMEM
backends:
  - cpu
  - name: mpi
    baseline: true
    # Open MPI on one host; other libraries ignore these. To span machines, see docs/collectives.md.
    env:
      OMPI_MCA_pml: ob1
      OMPI_MCA_btl: self,vader
      OMPI_MCA_btl_vader_eager_limit: 32768
      OMPI_MCA_oob_tcp_if_include: lo
      OMPI_MCA_rmaps_base_oversubscribe: 1
      OMPI_ALLOW_RUN_AS_ROOT: 1 # As in most containers.
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
      # Keeps its large temporary buffers mapped from call to call.
      MALLOC_MMAP_THRESHOLD_: 33554432
      MALLOC_TRIM_THRESHOLD_: 1073741824
  - name: openshmem
    env:
      UCX_TLS: self,sm
      OMPI_MCA_btl: self,vader
      OMPI_MCA_osc: ^rdma
      OMPI_MCA_oob_tcp_if_include: lo
      OMPI_MCA_rmaps_base_oversubscribe: 1
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
  - {name: cuda, when: gpu}
  - {name: hip, when: gpu}
  - {name: level-zero, when: gpu}
defaults: {rounds: 3}
cases:
  - {workload: collective, rounds: 5, matrix: {bytes: [4096, 16777216]}}
  - {workload: collective, matrix: {bytes: [64, 65536, 1048576]}}
  - workload: collective
    bytes: 1048576
    matrix: {op: [all_gather, reduce_scatter, all_to_all, broadcast]}
  - workload: collective
    backends: [cpu, cuda, hip, level-zero]
    matrix:
      include:
        - {bytes: 4096, algorithm: two_shot}
        - {bytes: 1048576, algorithm: one_shot}
        - {bytes: 1048576, dtype: bf16}
