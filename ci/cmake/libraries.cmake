# The system's libraries that the build needs. One error names all that are missing.

set(missing "")
set(packages "")

macro(note_if_missing found name package)
  if(NOT ${found})
    list(APPEND missing "${name}")
    list(APPEND packages ${package})
  endif()
endmacro()

# need(NAME MODULE PACKAGE): the target PkgConfig::NAME, whose files Debian has in PACKAGE.
macro(need name module package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  endif()
  note_if_missing(${name}_FOUND ${module} ${package})
endmacro()

# need_plain(NAME LIBRARY PACKAGE): NAME_LIBRARY, for a library that has no file for pkg-config.
macro(need_plain name library package)
  find_library(${name}_LIBRARY ${library})
  note_if_missing(${name}_LIBRARY lib${library} ${package})
endmacro()

find_package(PkgConfig QUIET)
note_if_missing(PKG_CONFIG_FOUND pkg-config pkg-config)
need(JSON_C json-c>=0.15 libjson-c-dev)
need(LIBDEFLATE libdeflate libdeflate-dev)
need(LIBZIP libzip>=1.6 libzip-dev)
need(YAJL yajl>=2.1 libyajl-dev)
need_plain(UNISTRING unistring libunistring-dev)
if(NOT TRUELINE_ENGINE_ONLY)
  need(HWLOC hwloc libhwloc-dev)
  need(LIBDW libdw libdw-dev)
  need(SQLITE sqlite3 libsqlite3-dev)
  need(XXHASH libxxhash libxxhash-dev)
  need(YAML yaml-0.1 libyaml-dev)
  need(EXPAT expat libexpat1-dev)
  need_plain(CSV csv libcsv-dev)
  need_plain(IBERTY iberty libiberty-dev)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(SKBUILD) # Elsewhere the Python package is optional.
    note_if_missing(Python_FOUND "Python's headers" python3-dev)
  endif()
endif()

if(missing)
  list(JOIN missing ", " missing)
  list(JOIN packages " " packages)
  message(FATAL_ERROR "Trueline needs these, which were not found: ${missing}.\n"
    "On Debian or Ubuntu, run this and then try again:\n"
    "  sudo apt install ${packages}\n"
    "Add libopenblas-dev and liblapacke-dev for the back end openblas.")
endif()
