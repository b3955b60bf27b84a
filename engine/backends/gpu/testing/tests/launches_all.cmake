# cmake -DTRUELINE=COMMAND -DIMAGES=FOLDER -DUNITS=LIST -P launches_all.cmake, on the test drivers.
# Proves that `conformance` launches every kernel of every unit on a device with an H100's limits.
cmake_minimum_required(VERSION 3.22)
set(log ${CMAKE_CURRENT_BINARY_DIR}/launched.txt)
file(REMOVE ${log})
set(ENV{TRUELINE_TEST_KERNEL_LOG} ${log})
set(ENV{TRUELINE_TEST_COMPUTE_UNITS} 132)

function(trueline)
  execute_process(COMMAND ${TRUELINE} ${ARGN} --db launched.db --json OUTPUT_VARIABLE printed
    COMMAND_ERROR_IS_FATAL ANY)
  if(printed MATCHES "\"emulated\": *false|\"status\": *\"skipped\"")
    message(FATAL_ERROR "A case was skipped, or did not run on the test driver:\n${printed}")
  endif()
endfunction()

trueline(verify conformance --backend cuda)
trueline(verify conformance --backend cusolver --filter eigh/batch=23/)
# Two kernels serve only the timing.
trueline(run conformance --backend cuda --filter batch=1031/)

file(STRINGS ${log} launched)
set(missing "")
foreach(unit ${UNITS})
  file(STRINGS ${IMAGES}/${unit}.ptx entries REGEX "\\.entry ")
  if(NOT entries)
    message(FATAL_ERROR "No kernel was found in ${unit}.ptx")
  endif()
  list(TRANSFORM entries REPLACE ".*\\.entry ([A-Za-z0-9_]+).*" "${unit} \\1")
  list(REMOVE_ITEM entries ${launched})
  list(APPEND missing ${entries})
endforeach()
if(missing)
  list(JOIN missing "\n  " missing)
  message(FATAL_ERROR "Add cases to suites/conformance.yaml for these units and kernels:\n  ${missing}")
endif()
