include(embed.cmake)

add_library(secrets STATIC secrets/escaped.c secrets/labelled.c secrets/learned.c secrets/names.c secrets/secrets.c)
target_link_libraries(secrets PUBLIC PkgConfig::JSON_C PRIVATE ${UNISTRING_LIBRARY})

# A new format needs only its file and its row in import/formats/formats.h.
file(GLOB_RECURSE importers CONFIGURE_DEPENDS import/*.c)

add_library(results STATIC
  base/json.c base/members.c base/text.c base/text_file.c
  stats/stats.c
  records/agreement.c records/cases.c records/comparison.c records/figures.c records/timed_runs.c records/records.c
  records/device.c records/profile.c records/renames.c
  store/load.c store/merge.c store/merge_store.c store/sql.c store/sql_bind.c store/store.c
  store/write.c
  export/csv_write.c export/json_read.c export/json_write.c export/run_open.c export/table.c
  ${importers}
  compare/circumstances.c compare/imported.c compare/ranking.c
  compare/runs.c compare/sequence.c compare/evidence.c compare/few_pairs.c
  compare/gated_figure.c compare/growth.c compare/mean.c compare/unpaired.c
  devices/duel.c devices/ladder.c devices/lead.c devices/list.c
  devices/nodes.c devices/standings.c devices/typical.c
  history/causes.c history/gather.c history/json.c history/jump.c history/machine.c
  history/order.c history/shifts.c history/signal.c history/sources.c)
target_link_libraries(results PUBLIC secrets trueline PkgConfig::JSON_C m PRIVATE PkgConfig::SQLITE PkgConfig::EXPAT ${UNISTRING_LIBRARY} ${CSV_LIBRARY})
tl_embed(results schema_1 store/schema/1.sql)
tl_embed(results schema_2 store/schema/2.sql)

if(TRUELINE_TESTS)
  add_library(results-test-support STATIC tests/support.c)
  target_link_libraries(results-test-support PUBLIC results PkgConfig::SQLITE PkgConfig::CRITERION)
endif()
tl_add_test(results LIBRARIES results-test-support SOURCES
  tests/test_export.c tests/test_evidence.c tests/test_faults.c tests/test_growth.c tests/test_sequence.c tests/test_stats.c
  tests/test_device.c tests/test_meaning.c tests/test_merge.c tests/test_secrets.c tests/test_spellings.c tests/test_store.c tests/test_unpaired.c)
