tl_add_test(cpu LIBRARIES checks LABELS kernels
  SOURCES eigh_paths.c isa.c probes.c ${PROJECT_SOURCE_DIR}/engine/tests/eigh/eigh_rig.c)

function(tl_cpu_test_module name)
  add_library(${name} MODULE)
  tl_cpu_module(${name})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test-cpu ${name})
endfunction()

# The same kernels, handing over to LAPACK at sizes that are quick to check.
tl_cpu_test_module(cpu-early-lapack TL_EIGH_SIZE_DIVISOR=32)

# Plain C as wide as AVX-512, which covers that width on hosts that lack it. It would hand over
# early too, but finds no OpenBLAS.
set(TL_CPU_VARIANTS_OF cpu-portable)
set(TL_CPU_ISAS baseline)
set(TL_CPU_FLAGS_baseline -DTL_SIMD_PORTABLE=64 ${TL_CPU_SMALL_CODE} -Wno-psabi)
tl_cpu_test_module(cpu-portable
  TL_SIMD_PORTABLE=64 TL_EIGH_SIZE_DIVISOR=32 TL_OPENBLAS_LIBRARY="libtrueline-absent.so")
