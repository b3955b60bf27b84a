/* Faults that a suite expects, and the rule by which a pattern excuses a case. */
#ifndef TL_SUITE_KNOWN_WRONG_H
#define TL_SUITE_KNOWN_WRONG_H

#include "runners/suite/suite.h"

/* Says whether a pattern that excuses faults, as in known_wrong and --accept, covers the case. It
 * is a glob on the whole identity, or whole parts of it between slashes: "n=3" covers "eigh/n=3",
 * but not "eigh/n=32". */
bool tl_pattern_excuses(const char *pattern, const char *identity);

/* Says the same of a pattern that is not read as a glob. */
bool tl_pattern_spells(const char *pattern, const char *identity);

/* Gives the suite's reason for expecting a wrong result, or NULL. `properties` are those that the
 * back end's worker reported. Without them, no fault that depends on a version is expected. */
const char *tl_suite_case_known_wrong(const tl_suite_case *c, const tl_suite_backend *backend,
                                      const json_object *properties);

#endif
