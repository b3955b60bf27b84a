set(TL_CPU_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND TL_CPU_ISAS avx2 avx512)
endif()
set(TL_CPU_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(TL_CPU_FLAGS_avx512 ${TL_CPU_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

set(TL_CPU_SMALL_CODE -DTL_SIMD_SMALL_CODE -Og)
if(TRUELINE_SANITIZE)
  add_compile_options(${TL_CPU_SMALL_CODE})
endif()

set(TL_CPU_TYPE_f32 TL_REAL_BITS=32 TL_COMPLEX=0)
set(TL_CPU_TYPE_f64 TL_REAL_BITS=64 TL_COMPLEX=0)
set(TL_CPU_TYPE_c64 TL_REAL_BITS=32 TL_COMPLEX=1)
set(TL_CPU_TYPE_c128 TL_REAL_BITS=64 TL_COMPLEX=1)

# Compiles FOLDER/variant.c into MODULE for each of the dtypes that follow and each of TL_CPU_ISAS.
# Each copy exports one table, TL_VARIANT, named like tl_cpu_eigh_f32_avx2.
function(tl_cpu_variants module folder)
  foreach(dtype ${ARGN})
    foreach(isa ${TL_CPU_ISAS})
      set(target ${module}-${folder}-${dtype}-${isa})
      add_library(${target} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${folder}/variant.c)
      target_compile_definitions(${target} PRIVATE
        ${TL_CPU_TYPE_${dtype}} TL_VARIANT=tl_cpu_${folder}_${dtype}_${isa})
      target_compile_options(${target} PRIVATE ${TL_CPU_FLAGS_${isa}} -fvisibility=hidden)
      target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C)
      target_link_libraries(${module} PRIVATE ${target})
    endforeach()
  endforeach()
endfunction()

function(tl_cpu_kernels module)
  tl_cpu_variants(${module} attention f32)
  tl_cpu_variants(${module} eigh f32 f64 c64 c128)
  tl_cpu_variants(${module} mx f32)
  tl_cpu_variants(${module} optimizers f32 f64)
  tl_cpu_variants(${module} pointwise f32)
  tl_cpu_variants(${module} probes f32 f64)
  tl_cpu_variants(${module} rows f32 f64)
  tl_cpu_variants(${module} product f32 f64)
endfunction()

set(TL_CPU_SOURCES
  backend.c isa.c eigh/eigh.c eigh/lapack.c eigh/problem.c eigh/scalar.c probes/probes.c)
list(APPEND TL_CPU_SOURCES mx/mx.c)
list(APPEND TL_CPU_SOURCES
  pointwise/gather.c pointwise/machine.c pointwise/pointwise.c rows/integers.c rows/rows.c)
list(APPEND TL_CPU_SOURCES product/linear.c product/product.c)
list(APPEND TL_CPU_SOURCES graph.c)
list(APPEND TL_CPU_SOURCES attention/attention.c attention/functions.c)
list(APPEND TL_CPU_SOURCES optimizers/muon.c optimizers/optimizers.c)
list(TRANSFORM TL_CPU_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(TL_CPU_LIBRARIES products OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
add_compile_definitions(TL_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

tl_add_backend(cpu ${TL_CPU_SOURCES})
target_link_libraries(backend-cpu PRIVATE ${TL_CPU_LIBRARIES})
tl_cpu_kernels(backend-cpu)

if(TRUELINE_TESTS)
  add_subdirectory(tests)
endif()
