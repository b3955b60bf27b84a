target_sources(trueline PRIVATE
  io/spill_file.c io/storage.c io/string_buffer.c
  json/folded.c json/parse.c
  zip/crc32.c zip/write.c
  tensors/entry.c tensors/items.c tensors/matrix_market.c tensors/npy.c tensors/npy_header.c
  tensors/npz.c tensors/output.c tensors/safetensors.c
  pt2/archive.c pt2/decoding.c pt2/editor.c pt2/from_tensors.c pt2/graph.c pt2/mx_weights.c
  pt2/roles.c pt2/scan.c
  files/open.c files/tensor_file.c
  convert/archive.c convert/convert.c convert/plan.c convert/run.c)

pkg_check_modules(FORMATS_JSONC REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15)
target_link_libraries(trueline PRIVATE PkgConfig::FORMATS_JSONC)

pkg_check_modules(LIBZIP IMPORTED_TARGET GLOBAL libzip>=1.6)
if(LIBZIP_FOUND)
  target_sources(trueline PRIVATE zip/read.c)
  target_link_libraries(trueline PRIVATE PkgConfig::LIBZIP)
elseif(TRUELINE_ENGINE_ONLY)
  target_sources(trueline PRIVATE zip/absent.c)
  message(STATUS "Formats .npz and .pt2: written but not read, since libzip was not found")
else()
  message(FATAL_ERROR "libzip 1.6 or later was not found; install libzip-dev")
endif()

pkg_check_modules(LIBDEFLATE IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(LIBZ IMPORTED_TARGET GLOBAL zlib>=1.2.9)
foreach(library LIBDEFLATE LIBZ)
  if(${library}_FOUND)
    target_link_libraries(trueline PRIVATE PkgConfig::${library})
    set_source_files_properties(zip/crc32.c TARGET_DIRECTORY trueline
      PROPERTIES COMPILE_DEFINITIONS TL_WITH_${library})
    break()
  endif()
  message(STATUS "Checksums in .npz and .pt2: slower, since ${library} was not found")
endforeach()

if(LIBZIP_FOUND)
  tl_add_test(formats LIBRARIES PkgConfig::FORMATS_JSONC
    SOURCES tests/containers.c tests/matrix_market.c tests/numpy.c tests/scratch.c)
endif()
