# cmake "-DPUBLIC=HEADER;..." "-DPRIVATE=HEADER;..." -DOUTPUT=FILE -P version_script.cmake
# Writes the linker's version script for libtrueline; see engine/exports.cmake.

# Sets RESULT to the functions and variables that the headers declare, as lines of the script.
function(list_symbols result)
  set(symbols "")
  foreach(header ${ARGN})
    file(READ ${header} text)
    string(REGEX REPLACE "[][;]" "(" text "${text}") # These would upset CMake's lists.
    string(REGEX MATCHALL "\n[A-Za-z][A-Za-z_0-9 *]*[ *]tl_[a-z_0-9]+\\(" found "${text}")
    list(FILTER found EXCLUDE REGEX "^\n(static|typedef|struct [a-z_0-9]+\\($)")
    list(TRANSFORM found REPLACE ".*[ *](tl_[a-z_0-9]+)\\(" "    \\1")
    list(APPEND symbols ${found})
  endforeach()
  list(JOIN symbols ";\n" lines)
  set(${result} "${lines};\n" PARENT_SCOPE)
endfunction()

list_symbols(public ${PUBLIC})
list_symbols(private ${PRIVATE})
file(WRITE ${OUTPUT} "TRUELINE_1 {\n  global:\n${public}  local: *;\n};\n"
  "TRUELINE_PRIVATE {\n  global:\n${private}};\n")
