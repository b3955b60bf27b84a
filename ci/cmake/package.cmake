# What lets other projects build against an installed Trueline: find_package(trueline) and
# pkg-config. Both keep working when the installed tree is moved.
include(CMakePackageConfigHelpers)

install(EXPORT trueline NAMESPACE trueline:: FILE trueline-config.cmake
  DESTINATION lib/cmake/trueline)
write_basic_package_version_file(trueline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/trueline-config-version.cmake DESTINATION lib/cmake/trueline)

configure_file(${CMAKE_CURRENT_LIST_DIR}/trueline.pc.in trueline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/trueline.pc DESTINATION lib/pkgconfig)

if(NOT TRUELINE_ENGINE_ONLY)
  install(DIRECTORY runners/include/trueline DESTINATION include)
endif()
