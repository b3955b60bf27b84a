tl_add_test(cpu LIBRARIES checks LABELS kernels
  SOURCES eigh_paths.c isa.c probes.c ${PROJECT_SOURCE_DIR}/engine/tests/eigh_rig.c)

# The same kernels in plain C, as wide as AVX-512 and with no OpenBLAS to be found. It covers that
# width on hosts that lack it.
set(TL_CPU_ISAS baseline)
set(TL_CPU_FLAGS_baseline -DTL_SIMD_PORTABLE=64 -O1 -Wno-psabi)
add_library(cpu-portable MODULE)
tl_cpu_kernels(cpu-portable)
target_compile_definitions(cpu-portable PRIVATE
  TL_SIMD_PORTABLE=64 TL_OPENBLAS_LIBRARY="libtrueline-absent.so")
target_link_libraries(cpu-portable PRIVATE trueline m)
set_target_properties(cpu-portable PROPERTIES
  PREFIX "" C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test-cpu cpu-portable)
