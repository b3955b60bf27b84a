# What the back ends for NVIDIA's libraries have in common.

# tl_cuda_library(NAME HEADER <file> [DECLARING <function> SINCE <release>] SOURCES <file>...)
# Makes the library NAME-kernels, or says what it lacks.
function(tl_cuda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "HEADER;DECLARING;SINCE" SOURCES)
  string(TOUPPER TRUELINE_${name}_INCLUDE folder)
  if(TARGET gpu-cuda-driver)
    set(cuda_driver TRUE)
    find_path(${folder} ${ARG_HEADER} HINTS ${TRUELINE_CUDA_INCLUDE})
  endif()
  set(header "${${folder}}")
  set(wanted ${ARG_HEADER})
  if(ARG_DECLARING)
    string(APPEND wanted " from CUDA ${ARG_SINCE} or later")
    if(header)
      file(STRINGS ${header}/${ARG_HEADER} declarations REGEX ${ARG_DECLARING})
      list(LENGTH declarations header)
    endif()
  endif()
  tl_gpu_needs(found "Back end ${name}" cuda_driver "the cuda back end" header "${wanted}")
  if(found)
    add_library(${name}-kernels STATIC ${ARG_SOURCES})
    target_include_directories(${name}-kernels SYSTEM PUBLIC ${${folder}})
    target_link_libraries(${name}-kernels PUBLIC gpu-cuda-driver)
    set_target_properties(${name}-kernels PROPERTIES C_VISIBILITY_PRESET hidden)
  endif()
endfunction()

# tl_cuda_library_backend(NAME LIBRARY SOURCE): a back end of that library's kernels.
function(tl_cuda_library_backend name library source)
  set(TL_BACKEND_GROUP vendor-backends)
  tl_add_backend(${name} ${source})
  target_link_libraries(backend-${name} PRIVATE ${library}-kernels ${library}-images)
endfunction()

# tl_cuda_library_test(LIBRARY FILE SOURCES <file>... LIBRARIES <target>...)
# Builds double.c as the test driver FILE, and the test LIBRARY of calls.c and graphs.c on it.
function(tl_cuda_library_test library file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "SOURCES;LIBRARIES")
  string(TOUPPER TRUELINE_${library}_INCLUDE folder)
  tl_add_test_driver(gpu-test-${library} ${file} double.c)
  target_include_directories(gpu-test-${library} SYSTEM PRIVATE ${${folder}})
  target_link_libraries(gpu-test-${library} PRIVATE gpu-test-cuda)
  add_dependencies(gpu-test-${library} backend-${library})
  tl_add_test(${library} LAUNCHER ${TL_WITH_TEST_DRIVERS} LABELS gpu
    SOURCES calls.c graphs.c ${PROJECT_SOURCE_DIR}/engine/graph/tests/bench.c ${ARG_SOURCES}
    LIBRARIES gpu-test-${library} ${ARG_LIBRARIES})
endfunction()
