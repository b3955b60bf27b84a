set(rocm ENV ROCM_PATH /opt/rocm)
# Older clangs lack gfx942, and leave a double's square root unrefined.
find_program(TRUELINE_AMD_CLANG NAMES clang-19 clang-20 clang-21 amdclang PATHS ${rocm}
  PATH_SUFFIXES bin)
get_filename_component(tools "${TRUELINE_AMD_CLANG}" REALPATH)
get_filename_component(tools "${tools}" DIRECTORY)
find_program(TRUELINE_AMD_LLD lld PATHS ${tools} NO_DEFAULT_PATH)
find_path(TRUELINE_HIP_INCLUDE hip/hip_runtime_api.h PATHS ${rocm} PATH_SUFFIXES include)
tl_gpu_needs(found "Back end hip" TRUELINE_AMD_CLANG "clang-19 or amdclang"
  TRUELINE_AMD_LLD "that compiler's lld" TRUELINE_HIP_INCLUDE hip/hip_runtime_api.h)
if(NOT found)
  return()
endif()

# These also serve the GPUs in relatives.c.
set(wanted gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1150 gfx1200)
tl_gpu_known(known "${wanted}" "" ${TRUELINE_AMD_CLANG}
  --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus)
set(TRUELINE_HIP_ARCHITECTURES "${known}" CACHE STRING "AMD GPUs that get kernels")

add_library(hip-headers INTERFACE)
target_include_directories(hip-headers SYSTEM INTERFACE ${TRUELINE_HIP_INCLUDE})
target_compile_definitions(hip-headers INTERFACE __HIP_PLATFORM_AMD__)

tl_gpu_compile(hip)
tl_add_backend(hip device.c graph.c relatives.c sensors.c ../vendor/cuda_like.c
  ../vendor/cuda_like_ipc.c ../vendor/cuda_like_pages.c)
target_include_directories(backend-hip PRIVATE .)
target_link_libraries(backend-hip PRIVATE gpu-vendor hip-headers)
tl_gpu_embed_sets(backend-hip hip ${TRUELINE_HIP_ARCHITECTURES})

# RDNA 3 reaches its peak only by issuing two multiply-adds at once, so the probe must do that.
if(TRUELINE_TESTS)
  add_test(NAME probe-dual-issue COMMAND ${TRUELINE_AMD_CLANG} -x hip --cuda-device-only -nogpulib
    -nogpuinc -O3 -ffp-contract=off --offload-arch=gfx1100 -S -o -
    ${CMAKE_CURRENT_BINARY_DIR}/../sources/probe_fma_f32.cl)
  set_tests_properties(probe-dual-issue PROPERTIES PASS_REGULAR_EXPRESSION "v_dual_fmaak_f32")
endif()
