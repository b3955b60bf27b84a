# Declaring units, and putting their images into a module. A unit is one file of kernels with one
# set of macros, compiled as a whole; an image is what that gives for one target.

set(TL_GPU_DIR ${CMAKE_CURRENT_LIST_DIR})
set(TL_GPU_SOURCE_DIR ${CMAKE_CURRENT_BINARY_DIR}/sources)
set(TL_GPU_UNITS "")
file(GLOB_RECURSE TL_GPU_HEADERS CONFIGURE_DEPENDS ${TL_GPU_DIR}/kernels/*.h
  ${PROJECT_SOURCE_DIR}/engine/formulas/*.h)

# tl_gpu_unit(NAME SOURCE [MACRO=VALUE...]): adds NAME to TL_GPU_UNITS. The target gpu-sources
# writes ${TL_GPU_SOURCE_DIR}/NAME.cl, which every compiler takes with no defines or include paths.
function(tl_gpu_unit name source)
  string(JOIN " " defines TL_UNIT=${name} ${ARGN})
  add_custom_command(OUTPUT ${TL_GPU_SOURCE_DIR}/${name}.cl
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${TL_GPU_DIR}/kernels/${source} -DDEFINES=${defines}
            -DOUTPUT=${TL_GPU_SOURCE_DIR}/${name}.cl -P ${TL_GPU_DIR}/flatten.cmake
    DEPENDS ${TL_GPU_DIR}/kernels/${source} ${TL_GPU_HEADERS} ${TL_GPU_DIR}/flatten.cmake
    COMMENT "Flattening ${name}" VERBATIM)
  set(TL_GPU_UNITS ${TL_GPU_UNITS} ${name} PARENT_SCOPE)
endfunction()

# tl_gpu_embed(TARGET SYMBOL FOLDER SUFFIX): defines `const tl_gpu_image SYMBOL[]` in TARGET, from
# the file FOLDER/NAME.SUFFIX of every unit. If those are made in another directory, TARGET must
# also depend on the target that makes them.
function(tl_gpu_embed target symbol folder suffix)
  set(code "#include \"engine/backends/gpu/driver.h\"\n")
  set(rows "")
  set(files "")
  foreach(name ${TL_GPU_UNITS})
    set(label ${symbol}_${name})
    set(file ${folder}/${name}.${suffix})
    string(APPEND code
      "__asm__(\".pushsection .rodata\\n.balign 64\\n${label}: .incbin \\\"${file}\\\"\\n\"\n"
      "        \"${label}_end: .byte 0\\n.popsection\");\n"
      "__attribute__((visibility(\"hidden\")))\n"
      "extern const unsigned char ${label}[], ${label}_end[];\n")
    string(APPEND rows "    {\"${name}\", ${label}, ${label}_end},\n")
    list(APPEND files ${file})
  endforeach()
  set(table ${CMAKE_CURRENT_BINARY_DIR}/${target}-${symbol}.c)
  file(GENERATE OUTPUT ${table} CONTENT "${code}const tl_gpu_image ${symbol}[] = {\n${rows}    {0}};\n")
  target_sources(${target} PRIVATE ${table})
  set_source_files_properties(${table} PROPERTIES OBJECT_DEPENDS "${files}")
endfunction()
