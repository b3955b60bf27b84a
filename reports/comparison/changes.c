#include "reports/comparison/changes.h"

#include "results/base/members.h"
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
    case TL_EXIT_WRONG: return TL_WEIGHT_REGRESSION;
    case TL_EXIT_UNMEASURED: return TL_WEIGHT_BROKEN;
    case TL_EXIT_INCONCLUSIVE:
        return change->leans_slower ? TL_WEIGHT_LEANING : TL_WEIGHT_UNDECIDED;
    default:
        if (change->accepted || change->already) return TL_WEIGHT_EXCUSED;
        return change->verdict != TL_FINDING_SAME || change->bits_changed || *change->reason ||
                       *own_note(change)
                   ? TL_WEIGHT_NEWS
                   : TL_WEIGHT_NONE;
    }
}

/* Among regressions and undecided cases, the larger change comes first. */
static double size_of(const tl_change *change) {
    if (tl_change_weight(change) > TL_WEIGHT_UNDECIDED) return 0;
    if (change->verdict == TL_FINDING_WRONG || change->verdict == TL_FINDING_FAILED)
        return INFINITY;
    return fmax(fmax(change->ratio.median, change->mean_ratio), 0);
}

static bool comes_before(const tl_change *a, const tl_change *b) {
    const tl_weight weight_a = tl_change_weight(a), weight_b = tl_change_weight(b);
    if (weight_a != weight_b) return weight_a < weight_b;
    const double size_a = size_of(a), size_b = size_of(b);
    return size_a != size_b ? size_a > size_b : a < b;
}

const tl_change *tl_next_change(const tl_comparison *comparison, const tl_change *previous) {
    const tl_change *const end = comparison->changes + comparison->change_count, *next = NULL;
    const tl_weight weight = previous ? tl_change_weight(previous) : TL_WEIGHT_REGRESSION;
    if (weight > TL_WEIGHT_UNDECIDED)
        for (const tl_change *later = previous + 1; later < end; later++)
            if (tl_change_weight(later) == weight) return later;
    for (const tl_change *each = comparison->changes; each < end; each++)
        if ((!previous || comes_before(previous, each)) && (!next || comes_before(each, next)))
            next = each;
    return next;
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

/* However wide an interval is, a verdict that rests on it shows it. */
static tl_phrase format_bounds(tl_interval ratio) {
    if (!isfinite(ratio.low) || !isfinite(ratio.high)) return (tl_phrase){0};
    if (tl_is_too_wide(ratio) && ratio.low < 1 && ratio.high > 1)
        return tl_phrase_of(TL_TOO_FEW_ROUNDS);
    return tl_phrase_of("[%s, %s]", format_change(ratio.low).text, format_change(ratio.high).text);
}

static bool moved_by_mean(const tl_change *change) {
    return strncmp(change->moved, TL_MOVED_MEAN, strlen(TL_MOVED_MEAN)) == 0 &&
           strcmp(change->time_verdict, tl_finding_name(TL_FINDING_SLOWER)) == 0;
}

/* The figure that a case without a time is, or NULL. */
static json_object *own_figure(const tl_change *change) {
    if (change->time_verdict[0] || isfinite(change->head_seconds)) return NULL;
    json_object_object_foreach(change->figures, name, figure) {
        if (name) return figure;
    }
    return NULL;
}

static bool time_is_slower(const tl_change *change) {
    return moved_by_mean(change) ||
           (!own_figure(change) &&
            tl_finding_of_ratio(change->ratio, change->threshold) == TL_FINDING_SLOWER);
}

static const char *verdict_of(const tl_change *change) {
    if (change->accepted) return "accepted";
    if (change->unproven) return "not compared";
    if (change->fixed) return "fixed";
    if (change->already) return change->verdict == TL_FINDING_WRONG ? "still wrong" : "still fails";
    if (change->error_grew) return "less accurate";
    if (change->leans_slower) return "leans slower";
    if (change->verdict == TL_FINDING_FASTER && own_figure(change)) return "better";
    if (change->verdict == TL_FINDING_SLOWER && !time_is_slower(change)) {
        if (change->memory_grew) return "more memory";
        if (change->moved[0]) return "worse";
    }
    return tl_finding_name(change->verdict);
}

static tl_style style_of(const tl_change *change) {
    const tl_weight weight = tl_change_weight(change);
    if (weight <= TL_WEIGHT_BROKEN) return TL_BAD;
    if (weight <= TL_WEIGHT_EXCUSED) return TL_WARNING;
    return change->fixed || change->verdict == TL_FINDING_FASTER ? TL_GOOD : TL_PLAIN;
}

static tl_phrase format_value(const json_object *figure, const char *side) {
    const double value = tl_json_real(figure, side);
    if (strcmp(tl_json_string(figure, "unit"), "bytes") == 0) return tl_format_bytes(value);
    return tl_format_number(value);
}

/* Returns the first figure that failed a case whose time did not, or NULL. */
static json_object *worse_figure(const tl_change *change) {
    if (change->verdict != TL_FINDING_SLOWER || time_is_slower(change)) return NULL;
    json_object_object_foreach(change->figures, name, figure) {
        if (name && strcmp(tl_json_string(figure, "verdict"), "worse") == 0) return figure;
    }
    return NULL;
}

/* Growth from nothing has no percentage. */
static tl_phrase format_growth(const json_object *figure, double ratio) {
    const bool is_new = tl_json_real(figure, "base") == 0 && tl_json_real(figure, "head") != 0;
    return is_new ? tl_phrase_of("from 0") : format_change(ratio);
}

/* A row shows the figure that its verdict rests on. */
static void show_what_moved(const tl_change *change, tl_cell *cells) {
    const json_object *figure = own_figure(change), *worse = worse_figure(change);
    if (figure) {
        cells[TL_CHANGE_SIZE].phrase = format_growth(figure, change->ratio.median);
        cells[TL_CHANGE_BASE].phrase = format_value(figure, "base");
        cells[TL_CHANGE_HEAD].phrase = format_value(figure, "head");
        if (change->ratio.low == change->ratio.high)
            cells[TL_CHANGE_BOUNDS].phrase = (tl_phrase){0};
    } else if (moved_by_mean(change)) {
        cells[TL_CHANGE_SIZE].phrase = format_change(change->mean_ratio);
        cells[TL_CHANGE_BOUNDS].phrase = tl_phrase_of("in the mean");
        cells[TL_CHANGE_BASE].phrase = tl_format_time(change->base_mean_seconds);
        cells[TL_CHANGE_HEAD].phrase = tl_format_time(change->head_mean_seconds);
    } else if (change->memory_grew && !time_is_slower(change)) {
        cells[TL_CHANGE_SIZE].phrase = format_change(change->head_bytes / change->base_bytes);
        cells[TL_CHANGE_BOUNDS].phrase = tl_phrase_of("in memory");
        cells[TL_CHANGE_BASE].phrase = tl_format_bytes(change->base_bytes);
        cells[TL_CHANGE_HEAD].phrase = tl_format_bytes(change->head_bytes);
    } else if (worse) {
        cells[TL_CHANGE_SIZE].phrase = format_growth(worse, tl_json_real(worse, "ratio"));
        cells[TL_CHANGE_BOUNDS].phrase = tl_phrase_of("in a figure");
        cells[TL_CHANGE_BASE].phrase = format_value(worse, "base");
        cells[TL_CHANGE_HEAD].phrase = format_value(worse, "head");
    }
}

tl_row tl_change_row(const tl_change *change) {
    tl_row row = {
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
    show_what_moved(change, row.cells);
    return row;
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

static tl_phrase format_grounds(const tl_change *change) {
    const bool median_follows = change->ratio.median - 1 > (change->mean_ratio - 1) / 2;
    if (moved_by_mean(change))
        return tl_phrase_of(median_follows
                                ? "the mean was decided first; the median moved by %s"
                                : "some runs or calls stall: the median moved by only %s",
                            format_change(change->ratio.median).text);
    if (change->few_pairs)
        return tl_phrase_of(
            "decided from few pairs: every run of head was far worse than any of base");
    if (change->verdict == TL_FINDING_SLOWER && change->time_verdict[0] && !time_is_slower(change))
        return tl_phrase_of("its time is judged %s", change->time_verdict);
    const double limit = 1 + change->threshold;
    if (change->verdict == TL_FINDING_INCONCLUSIVE && change->mean_ratio >= limit &&
        change->ratio.median < limit)
        return tl_phrase_of("its mean time moved by %s, which is not decided",
                            format_change(change->mean_ratio).text);
    return (tl_phrase){0};
}

tl_remarks tl_change_remarks(const tl_change *change) {
    return (tl_remarks){{{.text = change->reason},
                         {.text = own_note(change)},
                         {.text = change->next_step},
                         {.phrase = format_grounds(change)},
                         {.phrase = format_need(change)},
                         {.text = change->bits_changed ? "its output's bits changed" : ""}}};
}

static void append(tl_sentence *sentence, const char *text) {
    const size_t length = strlen(sentence->text);
    snprintf(sentence->text + length, sizeof sentence->text - length, "%s", text);
}

static void append_suite_changes(tl_sentence *headline, const tl_comparison *comparison) {
    size_t loosened = 0, retired = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        loosened += comparison->changes[i].loosened;
        retired += comparison->changes[i].retired;
    }
    if (loosened || retired) append(headline, "; the suite ");
    if (loosened)
        append(headline, tl_phrase_of("loosens %s", tl_format_count(loosened, "case").text).text);
    if (loosened && retired) append(headline, " and ");
    if (retired)
        append(headline, tl_phrase_of("retires %s", tl_format_count(retired, "case").text).text);
}

tl_sentence tl_comparison_headline(const tl_comparison *comparison) {
    static const char *const verdicts[] = {
        "wrong",    "less accurate", "failed",       "slower",       "more memory",
        "worse",    "still fails",   "not compared", "leans slower", "inconclusive",
        "accepted", "still wrong",   "fixed",        "faster",       "better",
        "added",    "removed",       "same"};
    const bool only_stopped =
        comparison->stopped[0] && tl_comparison_exit_status(comparison) != TL_EXIT_WRONG;
    tl_sentence headline = {0};
    append(&headline, only_stopped ? "stopped" : tl_comparison_verdict(comparison));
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
    append_suite_changes(&headline, comparison);
    if (comparison->stopped[0] && !only_stopped) append(&headline, "; not all was measured");
    return headline;
}

const char *tl_headline_remark(const tl_comparison *comparison, size_t index) {
    if (index < comparison->remark_count) return comparison->remarks[index];
    return index == comparison->remark_count && comparison->stopped[0] ? comparison->stopped : NULL;
}

static const char *explain_undecided(const tl_comparison *comparison) {
    const size_t leaning = tl_count_changes(comparison, TL_WEIGHT_LEANING);
    if (comparison->stopped[0] || !(leaning + tl_count_changes(comparison, TL_WEIGHT_UNDECIDED)))
        return "";
    switch (comparison->undecided) {
    case TL_UNDECIDED_PASSES: return " Inconclusive cases pass, as asked.";
    case TL_UNDECIDED_FAILS: return " Inconclusive cases fail, as asked.";
    case TL_UNDECIDED_FAILS_IF_LEANING:
        return leaning ? " Inconclusive cases that lean slower fail." : "";
    default: return "";
    }
}

tl_sentence tl_comparison_legend(const tl_comparison *comparison) {
    tl_geomean thresholds = {0};
    bool any_program = false;
    for (size_t i = 0; i < comparison->change_count; i++) {
        tl_geomean_add(&thresholds, comparison->changes[i].threshold);
        any_program = any_program || is_program(&comparison->changes[i]);
    }
    tl_sentence legend = {"A change is head's against base's."};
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
    append(&legend, explain_undecided(comparison));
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
