# The translator reads the bitcode of its own release of LLVM.
foreach(release 15 16 17 18 19 20 21)
  find_program(TRUELINE_LLVM_SPIRV llvm-spirv-${release})
  if(TRUELINE_LLVM_SPIRV MATCHES "-([0-9]+)$")
    find_program(TRUELINE_SPIRV_CLANG clang-${CMAKE_MATCH_1})
    break()
  endif()
endforeach()
find_program(TRUELINE_SPIRV_VAL spirv-val)
find_path(TRUELINE_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
tl_gpu_needs(found "Back end level-zero" TRUELINE_LLVM_SPIRV "llvm-spirv-15 or later"
  TRUELINE_SPIRV_CLANG "the clang of llvm-spirv's release" TRUELINE_SPIRV_VAL spirv-val
  TRUELINE_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
if(NOT found)
  return()
endif()

tl_gpu_compile(spirv)
tl_add_backend(level-zero device.c driver.c graph.c ipc.c pages.c result.c sensors.c stream.c timing.c)
target_include_directories(backend-level-zero SYSTEM PRIVATE ${TRUELINE_LEVEL_ZERO_INCLUDE})
target_link_libraries(backend-level-zero PRIVATE gpu-vendor)
tl_gpu_embed_sets(backend-level-zero spirv spv)
