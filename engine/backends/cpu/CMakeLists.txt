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

# Compiles FOLDER/variant.c for each of the dtypes that follow and each of TL_CPU_ISAS, and links it
# into MODULE. Each copy exports one table, TL_VARIANT, named like tl_cpu_eigh_f32_avx2. Modules with
# the same TL_CPU_VARIANTS_OF share the copies.
function(tl_cpu_variants module folder)
  foreach(dtype ${ARGN})
    foreach(isa ${TL_CPU_ISAS})
      set(target ${TL_CPU_VARIANTS_OF}-${folder}-${dtype}-${isa})
      if(NOT TARGET ${target})
        add_library(${target} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${folder}/variant.c)
        target_compile_definitions(${target} PRIVATE
          ${TL_CPU_TYPE_${dtype}} TL_VARIANT=tl_cpu_${folder}_${dtype}_${isa})
        target_compile_options(${target} PRIVATE ${TL_CPU_FLAGS_${isa}} -fvisibility=hidden)
        target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C)
        # On x86, GCC otherwise leaves independent chains of steps one after another.
        if(folder STREQUAL pointwise AND CMAKE_C_COMPILER_ID STREQUAL GNU)
          target_compile_options(${target} PRIVATE
            -fschedule-insns -Wno-ignored-optimization-argument) # The second is for clang-tidy.
        endif()
        # Slowed probes would make every other library seem faster than the machine.
        if(TRUELINE_SANITIZE AND folder STREQUAL probes)
          target_compile_options(${target} PRIVATE -fno-sanitize=all -UTL_SIMD_SMALL_CODE -O2)
        endif()
      endif()
      target_link_libraries(${module} PRIVATE ${target})
    endforeach()
  endforeach()
endfunction()

# kernels(NAME... IN FOLDER FROM SOURCE... [VARIANTS DTYPE...]), within tl_cpu_module. The sources
# lie in the folder, and define `const tl_kernel tl_cpu_NAME` for each name.
function(kernels)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" IN "FROM;VARIANTS")
  list(TRANSFORM ARG_FROM PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${ARG_IN}/)
  tl_table_add(${module} tl_cpu ${ARG_UNPARSED_ARGUMENTS} FROM ${ARG_FROM})
  tl_cpu_variants(${module} ${ARG_IN} ${ARG_VARIANTS})
endfunction()

# Makes MODULE the cpu back end. The tests build it again with other settings.
function(tl_cpu_module module)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_sources(${module} PRIVATE ${here}/backend.c ${here}/graph.c ${here}/isa.c ${here}/team/team.c
    ${here}/turn/turn.c ${TL_BACKENDS_COMMON}/openblas_core.c)
  target_link_libraries(${module} PRIVATE
    trueline products OpenMP::OpenMP_C Threads::Threads m ${CMAKE_DL_LIBS})
  tl_cpu_variants(${module} team f32)
  tl_cpu_variants(${module} turn f32 f64)
  tl_table(${module} tl_cpu_kernels tl_kernel trueline/backend.h)

  kernels(eigh IN eigh FROM common/problem.c eigh.c scalar.c VARIANTS f32 f64 c64 c128)
  kernels(adam adamw sgd adagrad muon IN optimizers FROM muon.c optimizers.c VARIANTS f32 f64)
  kernels(mx_quantize mx_dequantize IN mx FROM mx.c VARIANTS f32)
  kernels(linear matmul IN product FROM choice.c linear.c product.c workspace.c)
  tl_cpu_variants(${module} product_loops f32 f64)
  kernels(convolution pack_filters IN convolution FROM convolution.c VARIANTS f32)
  kernels(pointwise gather IN pointwise FROM gather.c machine.c normal_tail.c patch.c pointwise.c
    VARIANTS f32)
  kernels(reduce cumsum softmax layer_norm IN rows FROM integers.c rows.c VARIANTS f32 f64)
  kernels(attention rope IN attention FROM attention.c functions.c VARIANTS f32)
  kernels(probe_read probe_copy probe_update probe_fma probe_dot probe_chase
    IN probes FROM probes.c VARIANTS f32 f64)
  tl_table_add(${module} tl probe_growth scatter) # See growth.h and scatter.h in engine/plan.
endfunction()

add_compile_definitions(TL_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
set(TL_CPU_VARIANTS_OF backend-cpu)
tl_add_backend(cpu)
tl_cpu_module(backend-cpu)

if(TRUELINE_TESTS)
  add_subdirectory(tests)
endif()
