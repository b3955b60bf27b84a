target_sources(trueline PRIVATE
  io/spill_file.c io/storage.c io/string_buffer.c
  json/access.c json/folded.c json/parse.c
  zip/read.c zip/write.c
  tensors/entry.c tensors/items.c tensors/matrix_market.c tensors/npy.c tensors/npy_header.c
  tensors/npz.c tensors/output.c tensors/safetensors.c
  pt2/archive.c pt2/decoding.c pt2/editor.c pt2/from_tensors.c pt2/graph.c pt2/mx_weights.c
  pt2/roles.c pt2/scan.c
  files/open.c files/pt2_file.c files/tensor_file.c
  folder/config.c folder/folder.c folder/layers.c folder/layout.c folder/new_folder.c
  convert/archive.c convert/convert.c convert/keep.c convert/names.c convert/plan.c convert/run.c
  convert/recipe.c convert/scales.c convert/survey.c convert/tiles.c convert/to_folder.c)

target_link_libraries(trueline PRIVATE PkgConfig::JSON_C PkgConfig::LIBZIP
  PkgConfig::LIBDEFLATE PkgConfig::YAJL ${UNISTRING_LIBRARY})

tl_add_test(formats LIBRARIES PkgConfig::JSON_C
  SOURCES tests/containers.c tests/json.c tests/matrix_market.c tests/numpy.c tests/scratch.c)
