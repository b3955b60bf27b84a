tl_add_test(cpu LIBRARIES checks LABELS kernels
  SOURCES eigh_divide.c eigh_paths.c isa.c probes.c ${PROJECT_SOURCE_DIR}/engine/tests/eigh/eigh_rig.c)

# Plain C as wide as AVX-512, which covers that width on hosts that lack it. It finds no OpenBLAS,
# and its eigh treats small matrices as it would large ones.
set(TL_CPU_VARIANTS_OF cpu-portable)
set(TL_CPU_ISAS baseline)
set(TL_CPU_FLAGS_baseline
  -DTL_SIMD_PORTABLE=64 -DTL_EIGH_SIZE_DIVISOR=32 ${TL_CPU_SMALL_CODE} -Wno-psabi)
add_library(cpu-portable MODULE)
tl_cpu_module(cpu-portable)
target_compile_definitions(cpu-portable PRIVATE
  TL_SIMD_PORTABLE=64 TL_OPENBLAS_LIBRARY="libtrueline-absent.so")
set_target_properties(cpu-portable PROPERTIES
  PREFIX "" C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test-cpu cpu-portable)
