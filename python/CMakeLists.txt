# The Python package. In a wheel, its folder is also the prefix of all else that is installed. Links
# give it the same layout in the build tree, where PYTHONPATH=build/python finds it.
if(NOT Python_FOUND)
  message(STATUS "The Python package: not building (install python3-dev, 3.10 or later)")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/trueline)
add_library(python-module MODULE engine/module.c)
target_link_libraries(python-module PRIVATE trueline Python::Module)
target_compile_definitions(python-module PRIVATE Py_LIMITED_API=0x030A0000)
set_target_properties(python-module PROPERTIES
  PREFIX "" OUTPUT_NAME _engine SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
tl_find_libraries_in(python-module "$ORIGIN/lib")
add_dependencies(python-module backend-cpu command)

file(MAKE_DIRECTORY ${package}/bin)
file(GLOB sources CONFIGURE_DEPENDS trueline/*.py trueline/*.pyi trueline/py.typed)
foreach(source ${sources})
  configure_file(${source} ${package}/ COPYONLY)
endforeach()
file(CREATE_LINK ../../../trueline ${package}/bin/trueline SYMBOLIC)
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)

install(TARGETS python-module LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
