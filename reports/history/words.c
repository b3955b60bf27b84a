#include "reports/history/history.h"

#include "results/base/array.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_HASH = 32,
    SHOWN_OF_A_HASH = 10,
    SHOWN_OF_A_NAME = 32,
    SHOWN_OF_A_UNIT = 24,
    MOST_SUSPECTS_LISTED = 6
};

/* Gives one of a shift's two levels, with enough digits to tell it from the other. */
static tl_phrase format_value(const tl_series *series, const tl_shift *shift, double value) {
    enum { USUAL_DIGITS = 4 };
    const double step = fabs(shift->after - shift->before);
    if (!series->unit) return tl_format_fine_time(value, step);
    const bool is_whole = fabs(value) >= 9999.5 && fabs(value) < 1e12 && step >= 1;
    const int digits = (int)fmax(USUAL_DIGITS, tl_digits_to_show(value, step));
    return tl_phrase_of(is_whole ? "%.*f%s%s" : "%.*g%s%s", is_whole ? 0 : digits, value,
                        *series->unit ? " " : "",
                        tl_phrase_start(series->unit, SHOWN_OF_A_UNIT).text);
}

tl_phrase tl_format_source(const tl_source *source) {
    const char *commit = source->commit;
    if (!*commit) return tl_phrase_of("run %" PRId64, source->run);
    const bool is_hash =
        strlen(commit) >= SHORTEST_HASH && !commit[strspn(commit, "0123456789abcdef")];
    return tl_phrase_of("%s%s",
                        tl_phrase_start(commit, is_hash ? SHOWN_OF_A_HASH : SHOWN_OF_A_NAME).text,
                        source->dirty ? "+changes" : "");
}

static const char *direction_of(const tl_series *series, bool rose) {
    if (series->unit) return rose ? "higher" : "lower";
    return rose ? "slower" : "faster";
}

static tl_phrase format_factor(double ratio) {
    const double factor = fmax(ratio, 1 / ratio);
    const double percent = 100 * fabs(ratio - 1), finest_usual = 0.1;
    if (percent < finest_usual) return tl_phrase_of("%.1g%%", percent);
    return factor >= 2 ? tl_format_ratio(factor) : tl_format_percent(fabs(ratio - 1));
}

tl_phrase tl_format_change_point(const tl_series *series, const tl_change_point *change) {
    const char *word = direction_of(series, change->shift.after > change->shift.before);
    if (isnan(change->ratio)) return tl_phrase_of("%s", word);
    return tl_phrase_of("%s %s", format_factor(change->ratio).text, word);
}

static bool is_drift(const tl_change_point *change) {
    return change->shift.first != change->shift.last;
}

/* A step may have come at any reading since the last that could be judged. */
static size_t earliest_suspect(const tl_change_point *change) {
    return is_drift(change) ? change->shift.first : change->previous + 1;
}

tl_phrase tl_format_whereabouts(const tl_series *series, const tl_change_point *change) {
    const size_t first = earliest_suspect(change), last = change->shift.last;
    const tl_phrase name = tl_format_source(series->readings[first].source);
    if (first == last) return name;
    return tl_phrase_of("%s %s %s", name.text, last == first + 1 ? "or" : "to",
                        tl_format_source(series->readings[last].source).text);
}

const char *tl_change_point_subject(const tl_series *series, const tl_change_point *change) {
    const size_t last = change->shift.last;
    return earliest_suspect(change) == last ? series->readings[last].source->subject : "";
}

static tl_cell cause_cell(const tl_change_point *change) {
    const char *name = tl_cause_name(change->cause);
    const bool is_outside =
        change->cause == TL_CAUSE_ENVIRONMENT || change->cause == TL_CAUSE_MACHINE;
    if (!change->confirmed) return (tl_cell){.text = "unconfirmed", .style = TL_WARNING};
    if (is_outside)
        return (tl_cell){.phrase =
                             tl_phrase_of("%s%s", name, change->code_changed ? ", or code" : ""),
                         .style = TL_WARNING};
    return (tl_cell){.text = change->cause == TL_CAUSE_CODE && is_drift(change) ? "gradual drift"
                                                                                : name};
}

static tl_style size_style(const tl_change_point *change) {
    if (!change->confirmed || change->cause == TL_CAUSE_MACHINE) return TL_WARNING;
    return change->worse ? TL_BAD : TL_GOOD;
}

static tl_row change_row(const tl_series *series, const tl_change_point *change) {
    const tl_source *first = series->readings[earliest_suspect(change)].source;
    const tl_shift *shift = &change->shift;
    const char *date = *first->date ? first->date : first->started;
    return (tl_row){
        .cells = {
            [TL_CHANGE_POINT_SIZE] = {.phrase = tl_format_change_point(series, change),
                                      .style = size_style(change)},
            [TL_CHANGE_POINT_WHERE] = {.phrase = tl_format_whereabouts(series, change)},
            [TL_CHANGE_POINT_DATE] = {.phrase = tl_phrase_of("%.10s", date), .style = TL_DIM},
            [TL_CHANGE_POINT_BEFORE] = {.phrase = format_value(series, shift, shift->before)},
            [TL_CHANGE_POINT_AFTER] = {.phrase = format_value(series, shift, shift->after)},
            [TL_CHANGE_POINT_CAUSE] = cause_cell(change),
            [TL_CHANGE_POINT_SUBJECT] = {.text = tl_change_point_subject(series, change)},
        }};
}

bool tl_table_of_change_points(const tl_series *series, tl_table *table, tl_error *err) {
    static const char *const headings[] = {"change", "first commit", "date",   "before",
                                           "after",  "cause",        "subject"};
    if (!tl_table_begin(table, "lllrrlw", headings, series->change_count, err)) return false;
    for (size_t i = 0; i < series->change_count; i++)
        tl_table_add(table, change_row(series, &series->changes[i]));
    return true;
}

static void put_suspects(FILE *out, const tl_series *series, const tl_change_point *change) {
    const size_t first = earliest_suspect(change), last = change->shift.last;
    if (is_drift(change) || first == last) return;
    if (last - first >= MOST_SUSPECTS_LISTED) {
        fprintf(out, "%zu of these commits could not be judged\n", last - first);
        return;
    }
    for (size_t i = first; i <= last; i++) {
        const tl_reading *reading = &series->readings[i];
        const char *subject = reading->source->subject;
        fprintf(out, "%s%s%s", tl_format_source(reading->source).text, *subject ? " " : "",
                subject);
        if (i < last)
            fputs(reading->disturbed ? " (measured on a slow machine)" : " (an outlier)", out);
        fputc('\n', out);
    }
}

char *tl_change_point_notes(const tl_series *series, const tl_change_point *change) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    if (change->environment) fprintf(out, "%s\n", change->environment);
    if (change->cause == TL_CAUSE_MACHINE)
        fprintf(out, "the machine's own probe became %s %s\n",
                format_factor(change->probe_ratio).text,
                direction_of(series, change->probe_ratio > 1));
    put_suspects(out, series, change);
    if (fclose(out) == 0) return text;
    free(text);
    return NULL;
}

static double size_of(const tl_change_point *change) {
    if (!change) return 0;
    return isnan(change->ratio) ? INFINITY : fabs(log(change->ratio));
}

const tl_change_point *tl_worst_change_point(const tl_series *series) {
    const tl_change_point *worst = NULL;
    for (size_t i = 0; i < series->change_count; i++)
        if (tl_change_point_stands(series, &series->changes[i]) &&
            size_of(&series->changes[i]) > size_of(worst))
            worst = &series->changes[i];
    return worst;
}

const tl_change_point *tl_unconfirmed_regression(const tl_series *series) {
    const tl_change_point *change = tl_series_unconfirmed(series);
    return change && change->worse && change->cause != TL_CAUSE_MACHINE ? change : NULL;
}

static double alarm_of(const tl_series *series) {
    return fmax(size_of(tl_worst_change_point(series)), size_of(tl_unconfirmed_regression(series)));
}

static int by_interest(const void *left, const void *right) {
    const tl_series *a = *(const tl_series *const *)left, *b = *(const tl_series *const *)right;
    const double of_a = alarm_of(a), of_b = alarm_of(b);
    if (of_a != of_b) return TL_ORDER(of_b, of_a);
    if (!a->change_count != !b->change_count) return a->change_count ? -1 : 1;
    return TL_ORDER(a, b);
}

const tl_series **tl_series_by_interest(const tl_history *history) {
    const tl_series **sorted = calloc(history->series_count + 1, sizeof(tl_series *));
    if (!sorted) return NULL;
    for (size_t i = 0; i < history->series_count; i++) sorted[i] = &history->series[i];
    qsort(sorted, history->series_count, sizeof(tl_series *), by_interest);
    return sorted;
}

tl_history_totals tl_history_total(const tl_history *history) {
    tl_history_totals totals = {0};
    for (size_t i = 0; history && i < history->series_count; i++) {
        const tl_series *series = &history->series[i];
        totals.judged += tl_series_is_judged(series);
        totals.changed += tl_series_count_confirmed(series) > 0;
        totals.worse += tl_worst_change_point(series) != NULL;
        totals.unconfirmed += tl_series_unconfirmed(series) != NULL;
        totals.unconfirmed_worse += tl_unconfirmed_regression(series) != NULL;
        totals.disturbed += series->disturbed_count;
    }
    return totals;
}

const char *tl_history_order_words(const tl_history *history) {
    if (history->ordered_by_git) return "Commits are in this repository's order.";
    for (size_t i = 0; i < history->source_count; i++)
        if (*history->sources[i]->date) return "Commits are in the order of their dates.";
    return "Commits are in the order in which they were first measured.";
}
