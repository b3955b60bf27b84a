pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET GLOBAL openblas)
pkg_check_modules(LAPACKE QUIET IMPORTED_TARGET GLOBAL lapacke)
if(NOT OPENBLAS_FOUND OR NOT LAPACKE_FOUND)
  message(STATUS "Back end openblas: not building (install libopenblas-dev and liblapacke-dev)")
  return()
endif()

tl_add_backend(openblas backend.c)
tl_table(backend-openblas tl_openblas_kernels tl_kernel trueline/backend.h)
tl_table_add(backend-openblas tl_openblas eigh FROM eigh.c)
tl_table_add(backend-openblas tl_openblas linear matmul FROM linear.c)

# OpenBLAS comes first, so that LAPACKE calls it whichever LAPACK is the system's default.
target_link_libraries(backend-openblas PRIVATE
  products PkgConfig::OPENBLAS PkgConfig::LAPACKE OpenMP::OpenMP_C)
target_compile_options(backend-openblas PRIVATE -O3)
target_sources(backend-openblas PRIVATE ${TL_BACKENDS_COMMON}/openblas_core.c)
