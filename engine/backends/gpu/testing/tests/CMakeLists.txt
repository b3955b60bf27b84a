tl_add_test(gpu-loading SOURCES loading.c ../../hip/sensors.c LIBRARIES gpu-vendor LABELS gpu)

tl_add_test(gpu-drivers SOURCES rig.c backends.c faults.c graphs.c images.c level_zero_rules.c
  pages.c
  LIBRARIES gpu-test-core ${TL_TEST_DRIVER_DIR}/libze_loader.so.1 Threads::Threads
  LAUNCHER ${TL_WITH_TEST_DRIVERS} LABELS gpu)
add_dependencies(test-gpu-drivers gpu-test-drivers)
target_include_directories(test-gpu-drivers SYSTEM PRIVATE ${TRUELINE_LEVEL_ZERO_INCLUDE})
list(JOIN TRUELINE_CUDA_ARCHITECTURES " " nvidia)
list(JOIN TRUELINE_HIP_ARCHITECTURES " " amd)
target_compile_definitions(test-gpu-drivers PRIVATE TL_IMAGE_DIR="${TL_GPU_IMAGE_DIR}"
  TL_CUDA_ARCHITECTURES="${nvidia}" TL_HIP_ARCHITECTURES="${amd}"
  $<$<TARGET_EXISTS:gpu-test-nvml>:TL_HAVE_NVML>)
if(ptx_old IN_LIST TL_CUDA_IMAGES)
  target_compile_definitions(test-gpu-drivers PRIVATE TL_HAVE_OLD_CUDA_IMAGES)
endif()
if(TARGET gpu-test-cuda)
  target_sources(test-gpu-drivers PRIVATE cuda_graph_rules.c)
  tl_add_test(ptx SOURCES ../ptx/tests/checks.c ../ptx/tests/instructions.c ../ptx/tests/rig.c
    LIBRARIES gpu-test-cuda LAUNCHER ${TL_WITH_TEST_DRIVERS} LABELS gpu)
  target_compile_options(test-ptx PRIVATE -frounding-math)
endif()
if(TARGET gpu-test-hip)
  string(JOIN " " compiler ${TRUELINE_AMD_CLANG} ${TL_HIP_FLAGS})
  target_sources(test-gpu-drivers PRIVATE hip_relatives.c ../../hip/relatives.c)
  target_compile_definitions(test-gpu-drivers PRIVATE TL_HIP_COMPILER="${compiler}")
endif()
foreach(vendor cuda hip)
  if(TARGET gpu-test-${vendor})
    string(TOUPPER ${vendor} upper)
    target_sources(test-gpu-drivers PRIVATE ${vendor}_rules.c)
    target_link_libraries(test-gpu-drivers PRIVATE gpu-test-${vendor})
    target_compile_definitions(test-gpu-drivers PRIVATE TL_HAVE_${upper})
  endif()
endforeach()

include(../../tests/vendors.cmake)

function(add_emulated_test name label)
  add_test(NAME ${name} COMMAND ${TL_WITH_TEST_DRIVERS} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 900)
  if(label STREQUAL slow) # Side by side, two would each compile every kernel.
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK pocl-cache)
  endif()
endfunction()

# PoCL takes seconds to compile each kernel, so the quick tests keep to the smallest matrices.
list(JOIN vendors " " devices)
add_emulated_test(eigh-vendors gpu $<TARGET_FILE:test-eigh>
  --filter "eigh/@(uplo_*|*_size_zero_*|nan_*|copies_*|a_purely_*)")
set_tests_properties(eigh-vendors PROPERTIES ENVIRONMENT "TRUELINE_TEST_DEVICES=${devices}")
add_emulated_test(pool-vendors gpu $<TARGET_FILE:test-pool> --filter "pool/!(misuse*|threads*)")
set_tests_properties(pool-vendors PROPERTIES ENVIRONMENT "TRUELINE_TEST_DEVICES=${devices}")

add_emulated_test(team-vendors gpu $<TARGET_FILE:test-team> --filter "team/*" -j1)
set_tests_properties(team-vendors PROPERTIES ENVIRONMENT "TRUELINE_TEST_DEVICES=${devices}")

add_emulated_test(graph-vendors gpu $<TARGET_FILE:test-graph> --filter "@(cond|while_loop)/*")
set_tests_properties(graph-vendors PROPERTIES ENVIRONMENT "TRUELINE_TEST_DEVICES=${devices}")

# The conformance suite takes each vendor's first device, so these take the second, which has less
# local memory. Level Zero's second has no f64.
string(REGEX REPLACE "cuda|hip" "\\0:1" devices "${devices}")
add_emulated_test(eigh-vendors-whole slow $<TARGET_FILE:test-eigh>)
set_tests_properties(eigh-vendors-whole PROPERTIES ENVIRONMENT "TRUELINE_TEST_DEVICES=${devices}")

if(TRUELINE_ENGINE_ONLY)
  return()
endif()
set(not_run "\"emulated\": *false;\"status\": *\"skipped\"")
foreach(vendor ${vendors})
  add_emulated_test(run-${vendor} gpu $<TARGET_FILE:command> run
    ${CMAKE_CURRENT_SOURCE_DIR}/short.yaml --backend ${vendor}:1 --db ${vendor}.db --json)
  set_tests_properties(run-${vendor} PROPERTIES FAIL_REGULAR_EXPRESSION "${not_run}")
endforeach()

function(add_conformance_test name vendor)
  add_emulated_test(conformance-${name} slow $<TARGET_FILE:command> verify conformance
    --backend ${vendor} --db ${name}-conformance.db --json)
  set_tests_properties(conformance-${name} PROPERTIES FAIL_REGULAR_EXPRESSION "${not_run}"
    ENVIRONMENT "${ARGN}")
endfunction()

foreach(vendor ${vendors})
  add_conformance_test(${vendor} ${vendor})
endforeach()
if(level-zero IN_LIST vendors)
  # Its second device lacks f64, so one case is skipped: the collective in f64.
  set_tests_properties(conformance-level-zero PROPERTIES FAIL_REGULAR_EXPRESSION
    "\"emulated\": *false;\"status\": *\"skipped\".*\"status\": *\"skipped\"")
endif()
if(TARGET gpu-test-cuda AND ptx_old IN_LIST TL_CUDA_IMAGES)
  add_conformance_test(turing cuda TRUELINE_TEST_ARCHITECTURE=sm_75)
endif()
