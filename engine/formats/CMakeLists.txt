target_sources(trueline PRIVATE
  io/spill_file.c io/storage.c io/string_buffer.c
  json/access.c json/folded.c json/parse.c
  zip/read.c zip/write.c
  tensors/entry.c tensors/items.c tensors/matrix_market.c tensors/npy.c tensors/npy_header.c
  tensors/npz.c tensors/output.c tensors/safetensors.c
  pt2/archive.c pt2/decoding.c pt2/editor.c pt2/from_tensors.c pt2/graph.c pt2/mx_weights.c
  pt2/roles.c pt2/scan.c
  files/open.c files/pt2_file.c files/tensor_file.c
  convert/archive.c convert/convert.c convert/keep.c convert/names.c convert/plan.c convert/run.c
  convert/scales.c convert/survey.c convert/tiles.c)

pkg_check_modules(FORMATS_JSONC REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip>=1.6)
pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET GLOBAL yajl>=2.1)
find_library(UNISTRING_LIBRARY unistring REQUIRED) # It has no file for pkg-config.
add_library(Unistring::Unistring UNKNOWN IMPORTED GLOBAL)
set_target_properties(Unistring::Unistring PROPERTIES IMPORTED_LOCATION ${UNISTRING_LIBRARY})
target_link_libraries(trueline PRIVATE PkgConfig::FORMATS_JSONC PkgConfig::LIBZIP
  PkgConfig::LIBDEFLATE PkgConfig::YAJL Unistring::Unistring)

tl_add_test(formats LIBRARIES PkgConfig::FORMATS_JSONC
  SOURCES tests/containers.c tests/json.c tests/matrix_market.c tests/numpy.c tests/scratch.c)
