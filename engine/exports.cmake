# What libtrueline exports. The functions of the public headers have the version TRUELINE_1. Those
# of the headers below have TRUELINE_PRIVATE: they are for our own modules, command and tests, and
# may change at any time. Everything else is hidden, so a link error for a tl_ function means that
# its header belongs here.
set(private_headers
  base/*.h
  core/builtin_backends.h
  pointwise/expression.h
  team/collective.h
  ops/*.h
  plan/growth.h plan/scatter.h
  graph/extent.h
  program/model/truth.h
  formats/convert/convert.h formats/files/open.h formats/folder/folder.h formats/folder/layers.h formats/folder/layout.h
  formats/io/string_buffer.h formats/json/*.h formats/pt2/archive.h
  formats/tensors/catalog.h formats/tensors/items.h formats/tensors/output.h formats/zip/archive.h)
if(TRUELINE_TESTS OR TRUELINE_FUZZ)
  list(APPEND private_headers core/handles.h formats/io/spill_file.h formats/pt2/mx_weights.h
    program/lowering/sizes.h program/operators/operators.h)
endif()

file(GLOB public CONFIGURE_DEPENDS include/trueline/*.h)
file(GLOB_RECURSE private CONFIGURE_DEPENDS ${private_headers})
set(script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set(writer ${PROJECT_SOURCE_DIR}/ci/cmake/version_script.cmake)
add_custom_command(OUTPUT ${script}
  COMMAND ${CMAKE_COMMAND} "-DPUBLIC=${public}" "-DPRIVATE=${private}" -DOUTPUT=${script} -P ${writer}
  DEPENDS ${public} ${private} ${writer} COMMENT "Listing the exports of libtrueline" VERBATIM)
target_sources(trueline PRIVATE ${script})
target_link_options(trueline PRIVATE LINKER:--version-script=${script})
set_target_properties(trueline PROPERTIES LINK_DEPENDS ${script})
