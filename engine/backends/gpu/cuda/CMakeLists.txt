set(TRUELINE_CUDA_ARCHITECTURES "80;90" CACHE STRING
  "Compute capabilities that get binaries; later devices compile PTX")
find_program(TRUELINE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
  PATH_SUFFIXES bin)
get_filename_component(toolkit "${TRUELINE_NVCC}" REALPATH)
get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
set(include_folders include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
find_path(TRUELINE_CUDA_INCLUDE cuda.h HINTS ${toolkit} PATHS /usr/local/cuda
  PATH_SUFFIXES ${include_folders})
tl_gpu_needs(found "Back end cuda" TRUELINE_NVCC nvcc TRUELINE_CUDA_INCLUDE cuda.h)
if(NOT found)
  return()
endif()

set(architectures ${TRUELINE_CUDA_ARCHITECTURES})
list(SORT architectures COMPARE NATURAL)
list(GET architectures 0 TL_CUDA_OLDEST_ARCHITECTURE)
tl_gpu_compile(cuda)

# The driver is a library, so that back ends for NVIDIA's libraries can stand on it.
add_library(gpu-cuda-driver STATIC device.c graph.c sensors.c ../vendor/cuda_like.c
  ../vendor/cuda_like_ipc.c ../vendor/cuda_like_pages.c)
target_include_directories(gpu-cuda-driver PRIVATE .)
target_include_directories(gpu-cuda-driver SYSTEM PUBLIC ${TRUELINE_CUDA_INCLUDE})
target_compile_definitions(gpu-cuda-driver PRIVATE
  TL_CUDA_OLDEST_ARCHITECTURE=${TL_CUDA_OLDEST_ARCHITECTURE})
target_link_libraries(gpu-cuda-driver PUBLIC gpu-vendor)
set_target_properties(gpu-cuda-driver PROPERTIES C_VISIBILITY_PRESET hidden)

find_path(TRUELINE_NVML_INCLUDE nvml.h HINTS ${TRUELINE_CUDA_INCLUDE} ${TL_GPU_TOOLS}
  PATH_SUFFIXES ${include_folders})
tl_gpu_needs(found "Back end cuda's clocks" TRUELINE_NVML_INCLUDE nvml.h)
if(found)
  target_include_directories(gpu-cuda-driver SYSTEM PRIVATE ${TRUELINE_NVML_INCLUDE})
  target_compile_definitions(gpu-cuda-driver PRIVATE TL_HAVE_NVML)
endif()

tl_add_backend(cuda module.c)
target_link_libraries(backend-cuda PRIVATE gpu-cuda-driver)
tl_gpu_embed_sets(backend-cuda cuda fatbin ptx)

# Back ends for NVIDIA's libraries need only the launch layer's kernels and these helpers.
list(FILTER TL_GPU_UNITS INCLUDE REGEX "^(timing|cond_flags|conditionals|eigh_staging_.*|product_.*)$")
add_library(gpu-cuda-layer-images OBJECT)
set_target_properties(gpu-cuda-layer-images PROPERTIES C_VISIBILITY_PRESET hidden)
tl_gpu_embed_sets(gpu-cuda-layer-images cuda fatbin ptx)
