target_sources(command PRIVATE group.c launcher.c processes.c rank.c)
set(flight ${PROJECT_SOURCE_DIR}/engine/team)
target_include_directories(command PRIVATE ${flight})

# The ranks of MPI and OpenSHMEM are built by the library's own compiler, from the files that are
# installed for users to do the same. The programs are not installed, or packages would need one MPI.
tl_add_data(ranks protocol.h ${flight}/flight.h library/rank.h library/mpi.c library/openshmem.c)
find_program(TRUELINE_MPICC mpicc DOC "Builds the ranks of the back end mpi")
find_program(TRUELINE_OSHCC oshcc DOC "Builds the ranks of the back end openshmem")
set(libraries mpi openshmem)
set(compilers ${TRUELINE_MPICC} ${TRUELINE_OSHCC})
foreach(library compiler IN ZIP_LISTS libraries compilers)
  set(works 1)
  if(compiler AND NOT CMAKE_CROSSCOMPILING) # A compiler may be there without its headers.
    execute_process(COMMAND ${compiler} -E ${TL_SHARE_DIR}/ranks/${library}.c
      RESULT_VARIABLE works OUTPUT_QUIET ERROR_QUIET)
  endif()
  if(NOT works EQUAL 0)
    message(STATUS "Back end ${library}: left out, since its compiler is missing")
    continue()
  endif()
  set(program ${PROJECT_BINARY_DIR}/libexec/trueline/rank-${library})
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/libexec/trueline
    COMMAND ${compiler} -O2 -Wall -Wextra -o ${program} ${TL_SHARE_DIR}/ranks/${library}.c
    DEPENDS protocol.h ${flight}/flight.h library/rank.h library/${library}.c)
  add_custom_target(rank-${library} DEPENDS ${program})
  add_dependencies(command rank-${library})
  message(STATUS "Back end ${library}: building")
endforeach()

# This target only tells the linter how to read them.
pkg_check_modules(OPEN_MPI QUIET ompi-c)
if(TRUELINE_TESTS AND OPEN_MPI_FOUND)
  add_library(library-ranks OBJECT EXCLUDE_FROM_ALL library/mpi.c library/openshmem.c)
  target_include_directories(library-ranks PRIVATE . ${flight})
  target_include_directories(library-ranks SYSTEM PRIVATE ${OPEN_MPI_INCLUDE_DIRS})
endif()
