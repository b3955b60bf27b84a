# Flags for all code, and the kinds of target that the folders declare.
# The build tree has the installed layout (lib/, lib/trueline/, share/trueline/), so that modules
# and data are found the same way in both.

add_compile_definitions(_GNU_SOURCE TL_VERSION="${PROJECT_VERSION}")
# Contraction stays off so that results do not depend on the compiler; kernels ask for FMA by name.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off)
if(TRUELINE_WERROR)
  add_compile_options(-Werror)
endif()
if(TRUELINE_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)

set(TL_BACKENDS_COMMON ${PROJECT_SOURCE_DIR}/engine/backends/common)
set(TL_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(TL_SHARE_DIR ${PROJECT_BINARY_DIR}/share/trueline)

# tl_find_libraries_in(TARGET FOLDER...), both as built and as installed. To leave room for a change
# at installation CMake would add empty entries, which load libraries from the current folder.
function(tl_find_libraries_in target)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${ARGN}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Tests depend on `backends`. Back ends whose kernels take minutes to compile join another target.
add_custom_target(backends)
set(TL_BACKEND_GROUP backends)

# tl_add_backend(NAME SOURCE...): target backend-NAME, built as lib/trueline/NAME.so.
function(tl_add_backend name)
  add_library(backend-${name} MODULE ${ARGN})
  target_link_libraries(backend-${name} PRIVATE trueline m)
  set_target_properties(backend-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${TL_LIB_DIR}/trueline)
  tl_find_libraries_in(backend-${name} "$ORIGIN/..")
  add_dependencies(${TL_BACKEND_GROUP} backend-${name})
  install(TARGETS backend-${name} LIBRARY DESTINATION lib/trueline)
  message(STATUS "Back end ${name}: building")
endfunction()

# tl_table(TARGET NAME TYPE HEADER): defines `const TYPE *const NAME[]` in TARGET. It holds what
# tl_table_add is given, and ends with NULL. So one line of a CMakeLists.txt declares an operation,
# a kernel or a workload, enters it in its table, and has it built.
function(tl_table target name type header)
  set(symbols "$<TARGET_PROPERTY:${target},TL_TABLE>")
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${target}-table.c)
  file(GENERATE OUTPUT ${file} CONTENT "#include <${header}>
extern const ${type} $<JOIN:${symbols},$<COMMA> >;
const ${type} *const ${name}[] = {&$<JOIN:${symbols},$<COMMA> &>, NULL};\n")
  target_sources(${target} PRIVATE ${file})
endfunction()

# tl_table_add(TARGET PREFIX NAME... [FROM SOURCE...]): the sources define PREFIX_NAME for each name.
function(tl_table_add target prefix)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" FROM)
  list(TRANSFORM ARG_UNPARSED_ARGUMENTS PREPEND ${prefix}_ OUTPUT_VARIABLE symbols)
  set_property(TARGET ${target} APPEND PROPERTY TL_TABLE ${symbols})
  target_sources(${target} PRIVATE ${ARG_FROM})
endfunction()

# tl_add_data(FOLDER FILE...): files that the command reads from share/trueline/FOLDER.
function(tl_add_data folder)
  foreach(file ${ARGN})
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${TL_SHARE_DIR}/${folder}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION share/trueline/${folder})
endfunction()

if(TRUELINE_TESTS)
  enable_testing()
  pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
endif()

# tl_add_test(NAME SOURCES ... [LIBRARIES ...] [LABELS ...] [LAUNCHER ...]): the Criterion program
# tests/test-NAME.
function(tl_add_test name)
  if(NOT TRUELINE_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS;LAUNCHER" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE device-rig m ${ARG_LIBRARIES})
  target_compile_definitions(test-${name} PRIVATE
    TL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TL_BUILD_DIR="${PROJECT_BINARY_DIR}")
  set_target_properties(test-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test-${name} backends)
  add_test(NAME ${name} COMMAND ${ARG_LAUNCHER} $<TARGET_FILE:test-${name}>)
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
endfunction()
