#include "runners/cli/commands/history.h"
#include "engine/base/typed.h"
#include "reports/history/history.h"
#include "runners/cli/commands.h"
#include "runners/sides/trees/git.h"
#include "runners/suite/suite.h"
#include <string.h>

static bool any_matches(const tl_words *patterns, const char *text, bool exactly) {
    for (size_t i = 0; i < patterns->count; i++)
        if (exactly ? tl_same_name(patterns->at[i], text)
                    : tl_pattern_matches(patterns->at[i], text))
            return true;
    return !patterns->count;
}

static bool is_selected(const tl_series *series, const void *context) {
    const tl_options *options = context;
    return any_matches(&options->filters, series->case_name, false) &&
           any_matches(&options->backends, series->backend, true) &&
           (!options->machine || tl_pattern_matches(options->machine, series->machine));
}

/* Outside a repository there are none, and the output says which order was used. */
static char *list_commits(void) {
    return tl_git(&(tl_error){0}, ".", "log", "--all", "--date-order", "--reverse",
                  "--no-show-signature", "--format=%H %ct %s", NULL);
}

bool tl_history_rules_from(const tl_options *options, tl_history_rules *rules, tl_error *err) {
    *rules = (tl_history_rules){.renames = options->renames.at,
                                .selects = is_selected,
                                .context = options,
                                .list_commits = list_commits,
                                .least_drift = options->threshold ? 0 : TL_DEFAULT_LEAST_DRIFT};
    return !options->threshold || tl_parse_percent(options->threshold, &rules->threshold, err) ||
           tl_fail_within(err, "--threshold");
}

static bool check_found(const tl_options *options, const tl_history *found, tl_error *err) {
    if (found->series_count) return true;
    if (options->filters.count || options->backends.count || options->machine)
        return tl_fail(err, TL_E_INPUT, "'trueline history --all' lists them",
                       "no series in %s matches", options->db);
    return tl_fail(err, TL_E_INPUT, "add some with 'trueline run' or 'trueline import'",
                   "%s holds no timed results outside gates", options->db);
}

static int history(const tl_options *options) {
    tl_history_rules rules;
    tl_history found = {0};
    tl_store *store = NULL;
    tl_error err;
    const bool ok = tl_history_rules_from(options, &rules, &err) &&
                    tl_store_open(options->db, TL_STORE_READ, &store, &err) &&
                    tl_history_of_store(store, &rules, &found, &err) &&
                    check_found(options, &found, &err) &&
                    (options->json ? tl_history_write_json
                                   : tl_report_history)(&found, options->all, stdout, &err);
    tl_history_free(&found);
    tl_store_close(store);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_history = {
    .name = "history",
    .usage = "",
    .summary = "finds the commits at which stored results changed",
    .details =
        "A series is one case on one back end and machine. Steps and gradual drift are\n"
        "reported, and outliers are not; a jump at the newest commits is unconfirmed. Times\n"
        "that a slow machine raised are left out. In a git repository, commits take its order.\n"
        "Here --backend and --machine choose among those in the store.\n\n"
        "Examples:\n"
        "  trueline history --threshold 3%\n"
        "  trueline history --rename 'sort-small -> sort-1000' --json\n",
    .run = history};
