tl_add_test(gpu-loading SOURCES loading.c ../../hip/sensors.c LIBRARIES gpu-vendor LABELS gpu)

tl_add_test(gpu-drivers SOURCES rig.c backends.c faults.c images.c level_zero_rules.c
  LIBRARIES gpu-test-core ${TL_TEST_DRIVER_DIR}/libze_loader.so.1 Threads::Threads
  LAUNCHER ${TL_WITH_TEST_DRIVERS} LABELS gpu)
add_dependencies(test-gpu-drivers gpu-test-drivers)
target_include_directories(test-gpu-drivers SYSTEM PRIVATE ${TRUELINE_LEVEL_ZERO_INCLUDE})
target_compile_definitions(test-gpu-drivers PRIVATE TL_IMAGE_DIR="${TL_GPU_IMAGE_DIR}"
  $<$<TARGET_EXISTS:gpu-test-nvml>:TL_HAVE_NVML>)
foreach(vendor cuda hip)
  if(TARGET gpu-test-${vendor})
    string(TOUPPER ${vendor} upper)
    target_sources(test-gpu-drivers PRIVATE ${vendor}_rules.c)
    target_link_libraries(test-gpu-drivers PRIVATE gpu-test-${vendor})
    target_compile_definitions(test-gpu-drivers PRIVATE TL_HAVE_${upper})
  endif()
endforeach()
