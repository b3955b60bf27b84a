add_executable(command) # Each folder adds its own sources.
target_link_libraries(command PRIVATE
  suite reports results checks products PkgConfig::HWLOC PkgConfig::XXHASH OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
target_compile_definitions(command PRIVATE
  TL_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
# Workload plug-ins may call what <trueline/workload.h> declares, and nothing else of ours.
target_link_options(command PRIVATE "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt")
set_target_properties(command PROPERTIES
  OUTPUT_NAME trueline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tl_find_libraries_in(command "$ORIGIN/lib" "$ORIGIN/../lib")
install(TARGETS command RUNTIME DESTINATION bin)

add_subdirectory(process)
add_subdirectory(host)
add_subdirectory(suite)
add_subdirectory(case)
add_subdirectory(ranks)
add_subdirectory(server)
add_subdirectory(worker)
add_subdirectory(external)
add_subdirectory(workloads)
add_subdirectory(trial)
add_subdirectory(measure)
add_subdirectory(apply)
add_subdirectory(assess)
add_subdirectory(check)
add_subdirectory(sides)
add_subdirectory(sampler)
add_subdirectory(profile)
add_subdirectory(gate)
add_subdirectory(history)
add_subdirectory(time)
add_subdirectory(tune)
add_subdirectory(init)
add_subdirectory(minify)
add_subdirectory(slurm)
add_subdirectory(cli)
add_subdirectory(fuzz)

file(GLOB builtin_suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/suites/*.yaml)
list(FILTER builtin_suites EXCLUDE REGEX "/self.yaml$") # It needs the source tree around it.
tl_add_data(suites ${builtin_suites} ${PROJECT_SOURCE_DIR}/suites/schema.json)
tl_add_data(python python/time_function.py python/returned_value.py python/widening.py)

if(TRUELINE_TESTS)
  add_library(test-faulty-backend MODULE tests/faulty_backend.c)
  target_link_libraries(test-faulty-backend PRIVATE trueline)
  set_target_properties(test-faulty-backend PROPERTIES
    PREFIX "" OUTPUT_NAME faulty LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Its name makes the worker take it for CUDA's driver.
  add_library(test-side-stream MODULE tests/side_stream.c)
  target_link_libraries(test-side-stream PRIVATE trueline)
  set_target_properties(test-side-stream PROPERTIES
    PREFIX "" OUTPUT_NAME libcuda LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/side-stream)
  add_library(test-own-definition MODULE tests/workloads/own_definition.c)
  target_link_libraries(test-own-definition PRIVATE trueline)
  set_target_properties(test-own-definition PROPERTIES
    PREFIX "" OUTPUT_NAME own-definition LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_library(test-flow-workload MODULE tests/flow_workload.c)
  target_include_directories(test-flow-workload PRIVATE include)
  target_link_libraries(test-flow-workload PRIVATE trueline)
  set_target_properties(test-flow-workload PROPERTIES
    PREFIX "" OUTPUT_NAME flow LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

# The tests build these outside the tree. This target gives them our warnings and the linter.
if(TRUELINE_TESTS)
  file(GLOB plugin_sources CONFIGURE_DEPENDS tests/abi/*.c ../docs/examples/plugin/*.c)
  add_library(test-plugin-sources OBJECT ${plugin_sources})
  target_include_directories(test-plugin-sources PRIVATE include)
endif()
