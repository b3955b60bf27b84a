add_library(trueline SHARED
  base/error.c base/map.c base/sized.c base/suggest.c base/typed.c
  core/attr_specs.c core/attrs.c core/builtin_backends.c core/device.c core/dlpack.c core/dtype.c
  core/memory.c core/mx.c core/stream.c core/tensor.c core/tensor_list.c core/version.c
  memory/allocator.c memory/host_pages.c memory/pool.c memory/segment.c
  pointwise/builder.c pointwise/parse.c pointwise/registers.c pointwise/tokens.c
  team/board.c team/collective.c team/heap.c team/meet.c team/recorder.c
  plan/growth.c plan/module.c plan/plan.c plan/scatter.c
  graph/buffers.c graph/control.c graph/copies.c graph/fuse.c graph/graph.c graph/lists.c
  graph/pieces.c graph/temporaries.c)
include(ops/operations.cmake)
include(exports.cmake)
target_link_libraries(trueline PRIVATE ${CMAKE_DL_LIBS} Threads::Threads m)
# A function of the same name in a program must not take the place of one inside the library.
target_link_options(trueline PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(trueline PROPERTIES
  SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${TL_LIB_DIR})
tl_find_libraries_in(trueline "$ORIGIN")
install(TARGETS trueline EXPORT trueline LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/trueline DESTINATION include)

if(TRUELINE_TESTS)
  add_library(device-rig STATIC tests/device_rig.c)
  target_link_libraries(device-rig PUBLIC PkgConfig::CRITERION trueline)
endif()

add_subdirectory(formats)
add_subdirectory(program)
add_subdirectory(solvers)
add_subdirectory(checks)
add_subdirectory(products)

add_subdirectory(backends/reference)
add_subdirectory(backends/cpu)
add_subdirectory(backends/openblas)
if(TRUELINE_GPU)
  add_subdirectory(backends/gpu)
  add_subdirectory(backends/cublas)
  add_subdirectory(backends/cusolver)
else()
  message(STATUS "Back ends for GPUs: left out, since TRUELINE_GPU is off")
endif()

add_subdirectory(memory/tests)
add_subdirectory(graph/tests)
add_subdirectory(team/tests)
add_subdirectory(tests)
