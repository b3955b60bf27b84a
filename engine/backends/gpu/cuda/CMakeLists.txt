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

tl_gpu_known(known "75;80;90;100;120" sm_ ${TRUELINE_NVCC} --list-gpu-code)
set(TRUELINE_CUDA_ARCHITECTURES "${known}" CACHE STRING
  "Compute capabilities that get binaries; other devices compile PTX")
set(architectures ${TRUELINE_CUDA_ARCHITECTURES})
list(SORT architectures COMPARE NATURAL)
foreach(architecture ${architectures})
  if(architecture LESS 80)
    list(APPEND TL_CUDA_OLD_ARCHITECTURES ${architecture})
  else()
    list(APPEND TL_CUDA_NEW_ARCHITECTURES ${architecture})
  endif()
endforeach()
if(NOT TL_CUDA_NEW_ARCHITECTURES) # Only ptxas checks the PTX for these.
  set(TL_CUDA_NEW_ARCHITECTURES 80)
endif()
set(images fatbin ptx)
if(TL_CUDA_OLD_ARCHITECTURES)
  list(APPEND images fatbin_old ptx_old)
endif()
set(TL_CUDA_IMAGES ${images} CACHE INTERNAL "")
# What NVIDIA's libraries need of our kernels, to run and be timed.
set(TL_CUDA_HELPER_UNITS "^(timing|cond_flags|conditionals|eigh_staging_.*)$")
tl_gpu_compile(cuda)

# The driver is a library, so that back ends for NVIDIA's libraries can stand on it.
add_library(gpu-cuda-driver STATIC device.c graph.c sensors.c ../vendor/cuda_like.c
  ../vendor/cuda_like_ipc.c ../vendor/cuda_like_pages.c)
target_include_directories(gpu-cuda-driver PRIVATE .)
target_include_directories(gpu-cuda-driver SYSTEM PUBLIC ${TRUELINE_CUDA_INCLUDE})
string(JOIN "," binaries ${TL_CUDA_OLD_ARCHITECTURES} ${TL_CUDA_NEW_ARCHITECTURES})
target_compile_definitions(gpu-cuda-driver PRIVATE TL_CUDA_BINARIES=${binaries})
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
tl_gpu_embed_sets(backend-cuda cuda ${TL_CUDA_IMAGES})

# The images that the back end of each library needs.
set(all_units ${TL_GPU_UNITS})
foreach(library cublas cusolver)
  set(TL_GPU_UNITS ${all_units})
  if(library STREQUAL cublas)
    list(FILTER TL_GPU_UNITS INCLUDE REGEX "^(timing|product_tile64_.*)$")
  else()
    list(FILTER TL_GPU_UNITS INCLUDE REGEX "${TL_CUDA_HELPER_UNITS}")
  endif()
  add_library(${library}-images OBJECT)
  set_target_properties(${library}-images PROPERTIES C_VISIBILITY_PRESET hidden)
  tl_gpu_embed_sets(${library}-images cuda ${TL_CUDA_IMAGES})
endforeach()
