#include "runners/gate/intended.h"

#include "runners/suite/known_wrong.h"
#include <stdlib.h>
#include <string.h>

static const char KEY[] = "Trueline-Accept", WRONG[] = "-Wrong", BLANKS[] = " \t\r";

typedef struct intention {
    const char *pattern;
    bool of_wrong_result;
    tl_pattern_test *covers;
} intention;

/* The pattern points into `line`, whose end is trimmed. A scoped label of GitLab has two colons. */
static bool read_line(char *line, intention *read) {
    for (char *end = line + strlen(line); end > line && strchr(BLANKS, end[-1]); end--) end[-1] = 0;
    const char *at = strcasestr(line, KEY);
    if (!at) return false;
    at += strlen(KEY);
    read->of_wrong_result = strncasecmp(at, WRONG, strlen(WRONG)) == 0;
    if (read->of_wrong_result) at += strlen(WRONG);
    at += strspn(at, BLANKS);
    if (*at != ':') return false;
    at += strspn(at, ":");
    read->pattern = at + strspn(at, BLANKS);
    return *read->pattern != '\0';
}

char *tl_pattern_of_wrong_results(const char *line) {
    char *copy = strdup(line);
    intention intent;
    const bool is_one = copy && read_line(copy, &intent) && intent.of_wrong_result;
    char *pattern = is_one ? strdup(intent.pattern) : NULL;
    free(copy);
    return pattern;
}

tl_pattern_test *tl_pattern_test_for(const tl_comparison *comparison, const char *pattern) {
    for (size_t i = 0; i < comparison->change_count; i++)
        if (tl_pattern_spells(pattern, comparison->changes[i].case_name)) return tl_pattern_spells;
    return tl_pattern_excuses;
}

static bool is_of_its_kind(const intention *intent, const tl_change *change) {
    if (intent->of_wrong_result) return change->verdict == TL_FINDING_WRONG && !change->already;
    if (change->unproven) return change->verdict != TL_FINDING_ADDED;
    return change->verdict == TL_FINDING_SLOWER || change->verdict == TL_FINDING_INCONCLUSIVE;
}

void tl_remark_on_intended(tl_comparison *comparison, const char *line, const char *cases) {
    if (!tl_comparison_remark(comparison, "Accepted as intended (%s): %s", line, cases)) return;
    const char **remarks = comparison->remarks;
    const char *newest = remarks[comparison->remark_count - 1];
    memmove(remarks + 1, remarks, (comparison->remark_count - 1) * sizeof *remarks);
    remarks[0] = newest;
}

static void accept_named(tl_comparison *comparison, const intention *intent, const char *line) {
    const char *accepted = NULL;
    bool matched = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        if (!intent->covers(intent->pattern, change->case_name)) continue;
        matched = true;
        if (change->accepted || !is_of_its_kind(intent, change)) continue;
        change->accepted = true;
        /* Reports leave this note out only while it stands alone. */
        if (strcmp(change->note, TL_NOTE_NO_REFERENCE) == 0) tl_text_set(&change->note, "%s", "");
        tl_text_add(&change->note, "%s, but accepted", tl_finding_name(change->verdict));
        tl_text_add(&accepted, "%s", change->case_name);
    }
    if (accepted) tl_remark_on_intended(comparison, line, accepted);
    if (!matched) tl_comparison_warn(comparison, "'%s' matches no case", line);
    free((char *)accepted);
}

static void explain_refusals(tl_comparison *comparison, const intention *intent, const char *line) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_change *change = &comparison->changes[i];
        if (tl_change_exit_status(change) == TL_EXIT_WRONG &&
            intent->covers(intent->pattern, change->case_name))
            tl_text_add(&change->note, "'%s' does not cover a case that is %s", line,
                        tl_finding_name(change->verdict));
    }
}

void tl_accept_intended(tl_comparison *comparison, const char *line) {
    char *copy = strdup(line);
    intention intent;
    if (copy && read_line(copy, &intent)) {
        intent.covers = tl_pattern_test_for(comparison, intent.pattern);
        accept_named(comparison, &intent, copy);
        explain_refusals(comparison, &intent, copy);
    } else {
        tl_comparison_warn(comparison, "'%s' accepts nothing: write '%s: CASE' or '%s%s: CASE'",
                           line, KEY, KEY, WRONG);
    }
    free(copy);
}
