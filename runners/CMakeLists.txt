add_subdirectory(suite)
add_subdirectory(fuzz)

pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_executable(command
  cli/apply.c cli/apply_unused.c cli/devices.c cli/export.c cli/list.c cli/main.c cli/options.c cli/report.c cli/run.c
  cli/generate.c cli/generate_completion.c cli/generate_manual.c cli/generate_schema.c
  cli/collect.c process/answer.c slurm/batch.c slurm/gather.c slurm/queue.c slurm/script.c slurm/submit.c
  cli/suites.c cli/verdict.c
  cli/convert.c cli/inspect.c cli/tensor_text.c
  cli/compare.c cli/minify.c minify/excerpt.c minify/replay.c minify/shrink.c minify/suspect.c
  external/launch.c external/trial.c
  cli/import.c external/reported.c
  cli/history.c cli/begin_run.c cli/bisect.c cli/gate.c cli/time.c
  gate/bouts.c gate/code_hash.c gate/dropped.c gate/findings.c gate/gate.c gate/git.c gate/own_folder.c
  gate/pairing.c gate/race.c gate/schedule.c gate/search.c gate/side.c gate/worker_bout.c
  measure/case.c measure/hash.c measure/limits.c measure/lineup.c measure/machine.c
  measure/outcome.c measure/progress.c measure/rounds.c measure/sampling.c measure/shared_case.c
  measure/seat.c measure/series.c measure/shuffle.c measure/subject.c measure/trial.c
  process/cpus.c process/guardian.c process/interrupt.c process/paths.c process/process.c process/scratch.c
  worker/exchange.c worker/program.c worker/serve.c worker/wire.c worker/worker.c
  workloads/allocator.c workloads/collective.c
  workloads/tensor_op.c
  workloads/attention.c cli/apply_attention.c
  measure/blocks.c worker/steps.c workloads/cond.c workloads/cond_layers.c workloads/cond_training.c
  workloads/optimizer.c workloads/optimizer_operands.c cli/apply_optimizer.c
  workloads/linear.c cli/tune.c tune/cache.c tune/contest.c
  workloads/command.c workloads/eigh.c workloads/probe.c workloads/registry.c
  measure/stages.c worker/file_steps.c worker/staged.c
  workloads/mx.c workloads/mx_common.c workloads/mx_roundtrip.c
  cli/apply_program.c measure/execute.c worker/exported.c
  workloads/program.c workloads/program_case.c workloads/program_judge.c workloads/program_samples.c
  external/returned.c workloads/google_benchmark.c workloads/python.c)
target_link_libraries(command PRIVATE
  suite reports results checks products PkgConfig::HWLOC PkgConfig::XXHASH OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
target_compile_definitions(command PRIVATE
  TL_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
# Workload plug-ins may call what <trueline/workload.h> declares, and nothing else of ours.
target_link_options(command PRIVATE "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt")
set_target_properties(command PROPERTIES
  OUTPUT_NAME trueline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tl_find_libraries_in(command "$ORIGIN/lib" "$ORIGIN/../lib")
install(TARGETS command RUNTIME DESTINATION bin)
add_subdirectory(ranks)

# Its own memory is the least that a program's peak can show, so it is never instrumented.
add_executable(launcher external/launcher.c)
target_compile_options(launcher PRIVATE -fno-sanitize=all)
target_link_options(launcher PRIVATE -fno-sanitize=all)
set_target_properties(launcher PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trueline)
add_dependencies(command launcher)
install(TARGETS launcher RUNTIME DESTINATION libexec/trueline)

file(GLOB builtin_suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/suites/*.yaml)
list(FILTER builtin_suites EXCLUDE REGEX "/self.yaml$") # It needs the source tree around it.
tl_add_data(suites ${builtin_suites} ${PROJECT_SOURCE_DIR}/suites/schema.json)
tl_add_data(python python/time_function.py)

if(TRUELINE_TESTS)
  add_library(test-faulty-backend MODULE tests/faulty_backend.c)
  target_link_libraries(test-faulty-backend PRIVATE trueline)
  set_target_properties(test-faulty-backend PROPERTIES
    PREFIX "" OUTPUT_NAME faulty LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_library(test-flow-workload MODULE tests/flow_workload.c)
  target_include_directories(test-flow-workload PRIVATE include)
  target_link_libraries(test-flow-workload PRIVATE trueline)
  set_target_properties(test-flow-workload PROPERTIES
    PREFIX "" OUTPUT_NAME flow LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

# The tests build these outside the tree. This target gives them our warnings and the linter.
if(TRUELINE_TESTS)
  file(GLOB plugin_sources CONFIGURE_DEPENDS tests/abi/*.c ../docs/examples/plugin/*.c)
  add_library(test-plugin-sources OBJECT ${plugin_sources})
  target_include_directories(test-plugin-sources PRIVATE include)
endif()
