# Example plug-ins. Copy this folder anywhere; it needs only an installed Trueline.
cmake_minimum_required(VERSION 3.16)
project(trueline_plugins LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_VISIBILITY_PRESET hidden)
find_package(trueline REQUIRED)

foreach(name kernel device row_norm)
  add_library(${name} MODULE ${name}.c)
  target_link_libraries(${name} PRIVATE trueline::trueline m)
endforeach()
