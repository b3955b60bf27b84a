target_sources(trueline PRIVATE
  catalog.c crc32.c draft.c entry.c items.c json_held.c json_text.c output.c spool.c storage.c
  tensor_file.c zip_write.c
  convert.c convert_archive.c convert_plan.c convert_run.c
  matrix_market.c npy.c npy_header.c npz.c safetensors.c
  pt2.c pt2_decoding.c pt2_editor.c pt2_graph.c pt2_mx.c pt2_program.c pt2_roles.c pt2_scan.c)

pkg_check_modules(FORMATS_JSONC REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15)
target_link_libraries(trueline PRIVATE PkgConfig::FORMATS_JSONC)

pkg_check_modules(LIBZIP IMPORTED_TARGET GLOBAL libzip>=1.6)
if(LIBZIP_FOUND)
  target_sources(trueline PRIVATE zip_read.c)
  target_link_libraries(trueline PRIVATE PkgConfig::LIBZIP)
elseif(TRUELINE_ENGINE_ONLY)
  target_sources(trueline PRIVATE zip_absent.c)
  message(STATUS "Formats .npz and .pt2: written but not read, since libzip was not found")
else()
  message(FATAL_ERROR "libzip 1.6 or later was not found; install libzip-dev")
endif()

pkg_check_modules(LIBDEFLATE IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(LIBZ IMPORTED_TARGET GLOBAL zlib>=1.2.9)
foreach(library LIBDEFLATE LIBZ)
  if(${library}_FOUND)
    target_link_libraries(trueline PRIVATE PkgConfig::${library})
    set_source_files_properties(crc32.c TARGET_DIRECTORY trueline
      PROPERTIES COMPILE_DEFINITIONS TL_WITH_${library})
    break()
  endif()
  message(STATUS "Checksums in .npz and .pt2: slower, since ${library} was not found")
endforeach()

if(LIBZIP_FOUND)
  tl_add_test(formats LIBRARIES PkgConfig::FORMATS_JSONC
    SOURCES tests/containers.c tests/matrix_market.c tests/numpy.c tests/scratch.c)
endif()
