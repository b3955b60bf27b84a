# Stand-ins for the vendors' libraries. They are never installed; tests/with-test-drivers runs a
# command on them.
find_file(TRUELINE_TEST_POCL pocl.icd PATHS ${TL_GPU_TOOLS}/etc/OpenCL/vendors NO_DEFAULT_PATH)
find_library(TRUELINE_OPENCL_LIBRARY OpenCL)
if(TARGET gpu-images-spirv)
  set(has_spirv TRUE)
endif()
tl_gpu_needs(found "Back end tests on GPU test drivers" TRUELINE_TEST_POCL "PoCL 7 in ${TL_GPU_TOOLS}"
  TRUELINE_OPENCL_LIBRARY libOpenCL has_spirv "the toolchain of level-zero")
if(NOT found)
  return()
endif()

set(TL_TEST_DRIVER_DIR ${PROJECT_BINARY_DIR}/tests/drivers CACHE INTERNAL "")
set(TL_WITH_TEST_DRIVERS ${PROJECT_BINARY_DIR}/tests/with-test-drivers CACHE INTERNAL "")
configure_file(with-test-drivers.in ${TL_WITH_TEST_DRIVERS} @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)

# The newer loader and its layers, and the C++ library that they and PoCL need.
file(MAKE_DIRECTORY ${TL_TEST_DRIVER_DIR})
foreach(library libze_loader.so.1 libze_tracing_layer.so.1 libze_validation_layer.so.1
                libstdc++.so.6 libgcc_s.so.1)
  file(CREATE_LINK ${TL_GPU_TOOLS}/lib/${library} ${TL_TEST_DRIVER_DIR}/${library} SYMBOLIC)
endforeach()

add_library(gpu-test-core SHARED
  core/calls.c core/memory.c core/objects.c core/pages.c core/pocl.c core/scripts.c
  core/ipc.c core/spirv.c core/streams.c)
target_link_libraries(gpu-test-core PRIVATE ${TRUELINE_OPENCL_LIBRARY} Threads::Threads)
set_target_properties(gpu-test-core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TL_TEST_DRIVER_DIR})
tl_gpu_embed(gpu-test-core sim_spirv_images ${TL_GPU_IMAGE_DIR} spv)
add_dependencies(gpu-test-core gpu-images-spirv)

add_custom_target(gpu-test-drivers)
add_dependencies(gpu-test-drivers vendor-backends)

# tl_add_test_driver(TARGET FILE SOURCE...): the library tests/drivers/FILE, on the core. It exports
# what is declared under `#pragma GCC visibility push(default)`.
function(tl_add_test_driver target file)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PUBLIC gpu-test-core)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${TL_TEST_DRIVER_DIR})
  add_dependencies(gpu-test-drivers ${target})
endfunction()

set(vendors level-zero)
tl_add_test_driver(gpu-test-level-zero libze_test_driver.so level-zero/level_zero_devices.c
  level-zero/level_zero_lists.c level-zero/level_zero_modules.c level-zero/level_zero_pages.c level-zero/level_zero_queues.c
  level-zero/level_zero_sysman.c level-zero/level_zero_unused.c)
target_include_directories(gpu-test-level-zero SYSTEM PRIVATE ${TRUELINE_LEVEL_ZERO_INCLUDE})

if(TARGET backend-cuda)
  list(APPEND vendors cuda)
  set(interpreter ptx/decode.c ptx/floats.c ptx/formats.c ptx/integers.c ptx/launch.c ptx/memory.c
    ptx/opcodes.c ptx/warp.c)
  set_source_files_properties(${interpreter} PROPERTIES
    COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
  tl_add_test_driver(gpu-test-cuda libcuda.so.1 cuda/cuda.c cuda/cuda_graphs.c cuda/cuda_image.c
    runtime/runtime.c runtime/runtime_graphs.c runtime/runtime_pages.c ${interpreter})
  target_link_libraries(gpu-test-cuda PRIVATE m)
  target_include_directories(gpu-test-cuda SYSTEM PUBLIC ${TRUELINE_CUDA_INCLUDE})
  tl_gpu_embed_sets(gpu-test-cuda cuda ${TL_CUDA_IMAGES})
  if(TRUELINE_NVML_INCLUDE)
    tl_add_test_driver(gpu-test-nvml libnvidia-ml.so.1 cuda/nvml.c)
    target_include_directories(gpu-test-nvml SYSTEM PRIVATE ${TRUELINE_NVML_INCLUDE})
  endif()
endif()

if(TARGET backend-hip)
  list(APPEND vendors hip)
  tl_add_test_driver(gpu-test-hip libamdhip64.so.7 hip/hip.c hip/hip_graphs.c hip/hip_image.c
    runtime/runtime.c runtime/runtime_graphs.c runtime/runtime_pages.c)
  target_link_libraries(gpu-test-hip PUBLIC hip-headers)
  tl_gpu_embed_sets(gpu-test-hip hip ${TRUELINE_HIP_ARCHITECTURES})
endif()

add_subdirectory(tests)
