#include "reports/comparison/changes.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static bool is_program(const tl_change *change) {
    return strcmp(change->backend, TL_NO_BACKEND) == 0;
}

static const char *own_note(const tl_change *change) {
    return strcmp(change->note, TL_NOTE_NO_REFERENCE) == 0 ? "" : change->note;
}

tl_weight tl_change_weight(const tl_change *change) {
    switch (tl_change_exit_status(change)) {
    case 1: return TL_WEIGHT_REGRESSION;
    case 3: return TL_WEIGHT_BROKEN;
    case 4: return TL_WEIGHT_UNDECIDED;
    default:
        if (change->accepted || change->already) return TL_WEIGHT_EXCUSED;
        return change->verdict != TL_FINDING_SAME || change->bits_changed || *change->reason ||
                       *own_note(change)
                   ? TL_WEIGHT_NEWS
                   : TL_WEIGHT_NONE;
    }
}

const tl_change *tl_next_change(const tl_comparison *comparison, const tl_change *previous) {
    size_t i = previous ? (size_t)(previous - comparison->changes) + 1 : 0;
    for (tl_weight weight = previous ? tl_change_weight(previous) : TL_WEIGHT_REGRESSION;
         weight <= TL_WEIGHT_NONE; weight++, i = 0)
        for (; i < comparison->change_count; i++)
            if (tl_change_weight(&comparison->changes[i]) == weight) return &comparison->changes[i];
    return NULL;
}

size_t tl_count_changes(const tl_comparison *comparison, tl_weight weight) {
    size_t count = 0;
    for (size_t i = 0; i < comparison->change_count; i++)
        count += tl_change_weight(&comparison->changes[i]) == weight;
    return count;
}

bool tl_has_several_suites(const tl_comparison *comparison) {
    for (size_t i = 1; i < comparison->change_count; i++)
        if (strcmp(comparison->changes[i].suite, comparison->changes->suite) != 0) return true;
    return false;
}

static tl_phrase format_change(double ratio) {
    if (!isfinite(ratio)) return (tl_phrase){0};
    const double percent = 100 * (ratio - 1);
    if (fabs(percent) < 0.05) return tl_phrase_of("0.0%%");
    if (percent >= 999999.5) return tl_phrase_of("%+.0e%%", percent);
    return tl_phrase_of("%+.*f%%", fabs(percent) < 99.95, percent);
}

static tl_phrase format_bounds(tl_interval ratio) {
    if (!isfinite(ratio.low) || !isfinite(ratio.high)) return (tl_phrase){0};
    return tl_phrase_of("[%s, %s]", format_change(ratio.low).text, format_change(ratio.high).text);
}

static const char *verdict_of(const tl_change *change) {
    if (change->accepted) return "accepted";
    if (change->fixed) return "fixed";
    if (change->already) return change->verdict == TL_FINDING_WRONG ? "still wrong" : "still fails";
    if (change->memory_grew &&
        tl_finding_of_ratio(change->ratio, change->threshold) != TL_FINDING_SLOWER)
        return "more memory";
    return change->error_grew ? "less accurate" : tl_finding_name(change->verdict);
}

static tl_style style_of(const tl_change *change) {
    const tl_weight weight = tl_change_weight(change);
    if (weight <= TL_WEIGHT_BROKEN) return TL_BAD;
    if (weight <= TL_WEIGHT_EXCUSED) return TL_WARNING;
    return change->fixed || change->verdict == TL_FINDING_FASTER ? TL_GOOD : TL_PLAIN;
}

tl_row tl_change_row(const tl_change *change) {
    return (tl_row){
        .cells = {
            [TL_CHANGE_VERDICT] = {.text = verdict_of(change), .style = style_of(change)},
            [TL_CHANGE_SIZE] = {.phrase = format_change(change->ratio.median), .style = TL_BOLD},
            [TL_CHANGE_BOUNDS] = {.phrase = format_bounds(change->ratio), .style = TL_DIM},
            [TL_CHANGE_BASE] = {.phrase = tl_format_time(change->base_seconds)},
            [TL_CHANGE_HEAD] = {.phrase = tl_format_time(change->head_seconds)},
            [TL_CHANGE_PAIRS] = {.phrase = tl_phrase_of("%d", change->pairs),
                                 .text = change->pairs ? NULL : ""},
            [TL_CHANGE_BACKEND] = {.text = is_program(change) ? "" : change->backend},
            [TL_CHANGE_CASE] = {.text = change->case_name},
        }};
}

tl_table tl_change_columns(const tl_comparison *comparison) {
    static const char *const headings[] = {"verdict", "change", "interval", "base",
                                           "head",    "pairs",  "back end", "case"};
    tl_table table = {.alignment = "lr+rrrll"};
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        table.headings.cells[i] = (tl_cell){.text = headings[i], .style = TL_DIM};
    for (size_t c = 0; c < comparison->change_count; c++) {
        const tl_row row = tl_change_row(&comparison->changes[c]);
        for (size_t i = 0; i < TL_COUNT(headings); i++)
            table.used[i] |= *tl_cell_text(&row.cells[i]) != 0;
    }
    return table;
}

static tl_phrase format_need(const tl_change *change) {
    if (change->verdict != TL_FINDING_INCONCLUSIVE || !isfinite(change->budget_needed))
        return (tl_phrase){0};
    const double seconds = change->budget_needed;
    const tl_phrase budget = seconds < 120 ? tl_phrase_of("%.0fs", ceil(seconds))
                                           : tl_phrase_of("%.0fm", ceil(seconds / 60));
    if (isnan(change->spread)) return tl_phrase_of("--budget %s should settle it", budget.text);
    return tl_phrase_of("its processes spread by %s; --budget %s should settle it",
                        tl_format_percent(change->spread).text, budget.text);
}

tl_remarks tl_change_remarks(const tl_change *change) {
    return (tl_remarks){{{.text = change->reason},
                         {.text = own_note(change)},
                         {.phrase = format_need(change)},
                         {.text = change->bits_changed ? "its output's bits changed" : ""}}};
}

static void append(tl_sentence *sentence, const char *text) {
    const size_t length = strlen(sentence->text);
    snprintf(sentence->text + length, sizeof sentence->text - length, "%s", text);
}

tl_sentence tl_comparison_headline(const tl_comparison *comparison) {
    static const char *const verdicts[] = {
        "wrong",       "less accurate", "failed",   "slower",      "more memory",
        "still fails", "inconclusive",  "accepted", "still wrong", "fixed",
        "faster",      "added",         "removed",  "same"};
    tl_sentence headline = {0};
    append(&headline, tl_comparison_verdict(comparison));
    headline.text[0] = (char)toupper(headline.text[0]);
    const char *separator = ": ";
    for (size_t v = 0; v < TL_COUNT(verdicts); v++) {
        size_t count = 0;
        for (size_t i = 0; i < comparison->change_count; i++)
            count += strcmp(verdict_of(&comparison->changes[i]), verdicts[v]) == 0;
        if (!count) continue;
        append(&headline, tl_phrase_of("%s%zu %s", separator, count, verdicts[v]).text);
        separator = ", ";
    }
    return headline;
}

tl_sentence tl_comparison_legend(const tl_comparison *comparison) {
    tl_geomean thresholds = {0};
    bool any_program = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_geomean_add(&thresholds, comparison->changes[i].threshold);
        any_program = any_program || is_program(&comparison->changes[i]);
    }
    tl_sentence legend = {"A change is in head's time against base's."};
    if (thresholds.count && thresholds.least == thresholds.most)
        append(&legend, tl_phrase_of(" The threshold is %g%%.", 100 * thresholds.most).text);
    else if (thresholds.count)
        append(&legend, tl_phrase_of(" Thresholds run from %g%% to %g%%.", 100 * thresholds.least,
                                     100 * thresholds.most)
                            .text);
    if (isfinite(comparison->seconds) && isfinite(comparison->budget))
        append(&legend, tl_phrase_of(" Measuring took %s of the %s allowed.",
                                     tl_format_time(comparison->seconds).text,
                                     tl_format_round_time(comparison->budget).text)
                            .text);
    if (any_program) append(&legend, " A program has no reference to say that it is right.");
    if (comparison->undecided && tl_count_changes(comparison, TL_WEIGHT_UNDECIDED))
        append(&legend, comparison->undecided == TL_UNDECIDED_PASSES
                            ? " Inconclusive cases pass, as asked."
                            : " Inconclusive cases fail, as asked.");
    return legend;
}

tl_phrase tl_format_side(const tl_side *side) {
    /* An exported file may hold anything here, and callers take the phrase for ours. */
    const size_t digits = strspn(side->commit, "0123456789abcdef");
    tl_phrase phrase = {0};
    if (digits)
        phrase = tl_phrase_of("commit %.*s%s", digits < 10 ? (int)digits : 10, side->commit,
                              side->dirty ? " with changes" : "");
    if (side->run <= 0) return phrase;
    return tl_phrase_of("%s%srun %" PRId64, phrase.text, digits ? ", " : "", side->run);
}
