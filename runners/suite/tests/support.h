/* Suites from text, in a folder of the test's own, with two small workloads. */
#ifndef TL_SUITE_TESTS_SUPPORT_H
#define TL_SUITE_TESTS_SUPPORT_H

#include "runners/suite/suite.h"

#include <criterion/criterion.h>

void enter_folder(void);
void leave_folder(void);
#define SUITE_TESTS(name) TestSuite(name, .init = enter_folder, .fini = leave_folder, .timeout = 60)

extern tl_suite_options options;
extern char folder[], loaded_plugin[];

void write_file(const char *name, const void *bytes, size_t size);

/* Each suite is written to "s.yaml", and lives until the next one is loaded. */
tl_suite *load_bytes(const void *bytes, size_t size, tl_error *err);
tl_suite *load(const char *yaml);

void expect_cases(const char *yaml, const char *identities_with_spaces);
void expect_refusal(const char *yaml, const char *cause, const char *remedy);
void expect_path(const char *path, const char *within_folder);

#endif
