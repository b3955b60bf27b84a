# cmake -DSOURCE=FILE "-DDEFINES=A=1 B=2" -DOUTPUT=FILE -P flatten.cmake
# Writes a kernel source with its defines and its headers in it. #line keeps messages pointing at
# the original files.

function(flatten path result)
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  file(READ ${path} text)
  string(REGEX MATCHALL "#include \"[^\"]+\"" includes "${text}")
  set(flat "${text}")
  foreach(include ${includes})
    string(FIND "${text}" "${include}" position)
    string(SUBSTRING "${text}" 0 ${position} before)
    string(REGEX MATCHALL "\n" breaks "${before}\n\n")
    list(LENGTH breaks next_line)
    string(REGEX REPLACE ".*\"(.+)\"" "\\1" header "${include}")
    flatten(${folder}/${header} inner)
    string(REPLACE "${include}" "${inner}#line ${next_line} \"${name}\"" flat "${flat}")
  endforeach()
  set(${result} "#line 1 \"${name}\"\n${flat}" PARENT_SCOPE)
endfunction()

string(REGEX REPLACE "([^ =]+)=([^ ]+) ?" "#define \\1 \\2\n" prologue "${DEFINES}")
flatten(${SOURCE} body)
# An unchanged unit keeps its time, and is not compiled again.
file(WRITE ${OUTPUT}.new "${prologue}${body}")
file(COPY_FILE ${OUTPUT}.new ${OUTPUT} ONLY_IF_DIFFERENT)
file(REMOVE ${OUTPUT}.new)
