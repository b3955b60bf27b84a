include(units.cmake)
include(vendor/offline.cmake)
include(cuda/libraries.cmake)

# The launch layer and the host side of our kernels. Each GPU module links its own copy.
add_library(gpu-layer STATIC backend.c flush.c graph.c hold.c launch.c ranges.c team.c)
include(operations.cmake)
list(TRANSFORM TL_GPU_UNITS REPLACE ".+" "${TL_GPU_SOURCE_DIR}/\\0.cl" OUTPUT_VARIABLE sources)
add_custom_target(gpu-sources DEPENDS ${sources})
set_target_properties(gpu-sources PROPERTIES TL_UNITS "${TL_GPU_UNITS}")
target_link_libraries(gpu-layer PUBLIC trueline products Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gpu-layer PROPERTIES C_VISIBILITY_PRESET hidden)

add_subdirectory(opencl)
if(TRUELINE_TESTS AND TARGET opencl-driver)
  add_subdirectory(tests)
endif()

if(TRUELINE_GPU_VENDORS)
  include(vendor/vendors.cmake)
else()
  message(STATUS "Back ends cuda, hip and level-zero: left out, since TRUELINE_GPU_VENDORS is off")
endif()
