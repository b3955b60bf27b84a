name: collectives
description: all-reduce and the other collectives among processes, against MPI and OpenSHMEM
vars:
  mpi_program: "" # Ranks built with your own library.
  openshmem_program: ""
  ranks: [4] # Besides two.
backends:
  - cpu
  - name: mpi
    baseline: true
    options: {program: "${mpi_program}"}
    # Open MPI on one host; other libraries ignore these.
    # To span machines, see docs/reference/workloads/collectives.md.
    env: &open-mpi
      OMPI_MCA_pml: ob1
      OMPI_MCA_btl: self,vader
      OMPI_MCA_btl_vader_eager_limit: 32768
      OMPI_MCA_oob_tcp_if_include: lo
      OMPI_MCA_rmaps_base_oversubscribe: 1 # Open MPI 4
      PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe" # Open MPI 5
      OMPI_ALLOW_RUN_AS_ROOT: 1 # As in most containers.
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
      # Keeps its large temporary buffers mapped from call to call.
      MALLOC_MMAP_THRESHOLD_: 33554432
      MALLOC_TRIM_THRESHOLD_: 1073741824
  # Recursive doubling, which is faster than Open MPI's own choice for small sums.
  - name: mpi-doubling
    type: mpi
    options: {program: "${mpi_program}"}
    env:
      <<: *open-mpi
      OMPI_MCA_coll_tuned_use_dynamic_rules: 1
      OMPI_MCA_coll_tuned_allreduce_algorithm: 3
  - name: openshmem
    options: {program: "${openshmem_program}"}
    env:
      UCX_TLS: self,sm
      OMPI_MCA_btl: self,vader
      OMPI_MCA_osc: ^rdma
      OMPI_MCA_oob_tcp_if_include: lo
      OMPI_MCA_rmaps_base_oversubscribe: 1 # Open MPI 4
      PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe" # Open MPI 5
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
  - gpus
defaults: {rounds: 3}
cases:
  - {workload: collective, rounds: 5, matrix: {bytes: [4096, 16777216]}}
  - {workload: collective, matrix: {bytes: [64, 65536, 1048576]}}
  - workload: collective
    bytes: 1048576
    backends: [cpu, mpi, openshmem, gpus]
    matrix: {op: [all_gather, reduce_scatter, all_to_all, broadcast]}
  - workload: collective
    backends: &ours [cpu, gpus]
    matrix: {algorithm: [one_shot, two_shot], bytes: [4096, 65536, 1048576, 16777216]}
  - {workload: collective, backends: *ours, bytes: 1048576, dtype: bf16}
  - workload: collective
    bytes: 1048576
    backends: [cpu, mpi, gpus]
    matrix: {ranks: "${ranks}"}
