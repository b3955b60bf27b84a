# What lets other projects build against an installed Trueline: find_package(trueline) and
# pkg-config. Both keep working when the installed tree is moved.
include(CMakePackageConfigHelpers)

install(EXPORT trueline NAMESPACE trueline:: FILE trueline-config.cmake
  DESTINATION lib/cmake/trueline)
write_basic_package_version_file(trueline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/trueline-config-version.cmake DESTINATION lib/cmake/trueline)

configure_file(${CMAKE_CURRENT_LIST_DIR}/trueline.pc.in trueline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/trueline.pc DESTINATION lib/pkgconfig)

if(TRUELINE_ENGINE_ONLY)
  return()
endif()
install(DIRECTORY runners/include/trueline DESTINATION include)
install(DIRECTORY docs DESTINATION share/doc/trueline PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION share/doc/trueline)

# The command writes these itself, so a build for another processor has none.
if(NOT CMAKE_CROSSCOMPILING)
  set(kinds man bash zsh fish schema)
  set(places man/man1/trueline.1 bash-completion/completions/trueline zsh/vendor-completions/_trueline
    fish/vendor_completions.d/trueline.fish trueline/suite.schema.json)
  foreach(kind place IN ZIP_LISTS kinds places)
    set(file ${PROJECT_BINARY_DIR}/share/${place})
    get_filename_component(folder share/${place} DIRECTORY)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_custom_command(OUTPUT ${file} COMMAND command generate ${kind} > ${file}
      DEPENDS command ${TL_SHARE_DIR}/suites/schema.json VERBATIM)
    list(APPEND generated ${file})
    install(FILES ${file} DESTINATION ${folder})
  endforeach()
  add_custom_target(generated-files ALL DEPENDS ${generated})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Trueline project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark and regression harness for numerical code")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Checks kernels against a reference, times them on CPUs and GPUs, stores the\nresults in SQLite and writes reports.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox, git")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, slurm-client")
include(CPack)
