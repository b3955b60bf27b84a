include(embed.cmake)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET GLOBAL json-c)
find_library(CSV_LIBRARY csv)
if(NOT CSV_LIBRARY)
  message(FATAL_ERROR "libcsv was not found; install libcsv-dev")
endif()

add_library(results STATIC
  cases.c comparison.c csv_write.c json.c json_read.c json_write.c records.c run_open.c sequence.c sql.c
  stats.c store.c
  store_load.c store_write.c
  merge.c merge_store.c sql_bind.c compare_imported.c
  import/benchmarks.c import/dates.c import/deliver.c import/google.c import/google_csv.c
  import/hyperfine.c import/import.c import/numbers.c import/nvbench.c import/pytest.c
  import/series.c import/sheet.c import/sheet_values.c import/text.c import/units.c
  agreement.c renames.c standings.c standings_devices.c
  history/change_points.c history/gather.c history/json.c history/order.c history/signal.c
  history/sources.c history/turns.c
  circumstances.c compare_runs.c unpaired.c)
target_link_libraries(results PUBLIC trueline PkgConfig::JSON_C m PRIVATE PkgConfig::SQLITE ${CSV_LIBRARY})
tl_embed(results schema_1 schema/1.sql)

if(TRUELINE_TESTS)
  add_library(results-test-support STATIC tests/support.c)
  target_link_libraries(results-test-support PUBLIC results PkgConfig::SQLITE PkgConfig::CRITERION)
endif()
tl_add_test(results LIBRARIES results-test-support SOURCES
  tests/test_export.c tests/test_faults.c tests/test_sequence.c tests/test_stats.c
  tests/test_merge.c tests/test_spellings.c tests/test_store.c tests/test_unpaired.c)
