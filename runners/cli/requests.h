/* Turns flags into what the layers below take. Each result borrows from the options. */
#ifndef TL_CLI_REQUESTS_H
#define TL_CLI_REQUESTS_H

#include "runners/cli/options.h"
#include "runners/measure/suites.h"
#include "runners/sides/side.h"

/* Asks for the suites that the operands name, or else for quick, with --set, --threads and --build.
 */
tl_suite_request tl_options_suites(const tl_options *options);

/* Gathers --backend, --filter, --rounds and --seed. */
tl_selection tl_options_selection(const tl_options *options);

/* Gathers both for a side, whose `own` variables follow those of --set. The caller frees the list
 * `request->suites.set`. */
bool tl_options_side(const tl_options *options, const tl_words *own, tl_side_request *request,
                     tl_error *err);

/* Loads just the back ends of --suite, or of a built-in suite that renames none. The caller clears
 * `suites` even on failure. */
bool tl_options_load_backends(const tl_options *options, tl_suites *suites, tl_error *err);

#endif
