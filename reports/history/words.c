#include "reports/history/history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

tl_phrase tl_format_value(const tl_series *series, double value) {
    if (!series->unit) return tl_format_time(value);
    const bool is_whole = fabs(value) >= 9999.5 && fabs(value) < 1e12;
    return tl_phrase_of(is_whole ? "%.0f%s%.24s" : "%.4g%s%.24s", value, *series->unit ? " " : "",
                        series->unit);
}

tl_phrase tl_format_source(const tl_source *source) {
    const char *commit = source->commit;
    if (!*commit) return tl_phrase_of("run %" PRId64, source->run);
    const bool is_hash = strlen(commit) >= 32 && !commit[strspn(commit, "0123456789abcdef")];
    return tl_phrase_of("%.*s%s", is_hash ? 10 : 32, commit, source->dirty ? "+changes" : "");
}

tl_phrase tl_format_change_point(const tl_series *series, const tl_change_point *change) {
    const bool rose = change->shift.after > change->shift.before;
    const char *word = !series->unit ? (rose ? "slower" : "faster") : rose ? "higher" : "lower";
    if (isnan(change->ratio)) return tl_phrase_of("%s", word);
    const double factor = fmax(change->ratio, 1 / change->ratio);
    return tl_phrase_of("%s %s",
                        factor >= 2 ? tl_format_ratio(factor).text
                                    : tl_format_percent(fabs(change->ratio - 1)).text,
                        word);
}

const char *tl_change_point_cause(const tl_change_point *change) {
    if (change->environment) return change->code_changed ? "environment, or code" : "environment";
    if (!change->code_changed) return "unknown";
    return change->shift.first == change->shift.last ? "code" : "gradual drift";
}

static tl_row change_row(const tl_series *series, const tl_change_point *change) {
    const tl_source *first = series->readings[change->shift.first].source,
                    *last = series->readings[change->shift.last].source;
    const tl_phrase where = tl_format_source(first);
    return (tl_row){
        .cells = {
            [TL_CHANGE_POINT_SIZE] = {.phrase = tl_format_change_point(series, change),
                                      .style = change->worse ? TL_BAD : TL_GOOD},
            [TL_CHANGE_POINT_WHERE] = {.phrase = first == last
                                                     ? where
                                                     : tl_phrase_of("%s to %s", where.text,
                                                                    tl_format_source(last).text)},
            [TL_CHANGE_POINT_DATE] = {.phrase = tl_phrase_of("%.10s", first->started),
                                      .style = TL_DIM},
            [TL_CHANGE_POINT_BEFORE] = {.phrase = tl_format_value(series, change->shift.before)},
            [TL_CHANGE_POINT_AFTER] = {.phrase = tl_format_value(series, change->shift.after)},
            [TL_CHANGE_POINT_CAUSE] = {.text = tl_change_point_cause(change),
                                       .style = change->environment ? TL_WARNING : TL_PLAIN}}};
}

bool tl_table_of_change_points(const tl_series *series, tl_table *table, tl_error *err) {
    static const char *const headings[] = {"change", "first commit", "date",
                                           "before", "after",        "cause"};
    if (!tl_table_begin(table, "lllrrl", headings, series->change_count, err)) return false;
    for (size_t i = 0; i < series->change_count; i++)
        tl_table_add(table, change_row(series, &series->changes[i]));
    return true;
}

static double size_of(const tl_change_point *change) {
    return !change ? 0 : isnan(change->ratio) ? INFINITY : fabs(log(change->ratio));
}

const tl_change_point *tl_worst_change_point(const tl_series *series) {
    const tl_change_point *worst = NULL;
    for (size_t i = 0; i < series->change_count; i++)
        if (tl_change_point_stands(series, &series->changes[i]) &&
            size_of(&series->changes[i]) > size_of(worst))
            worst = &series->changes[i];
    return worst;
}

static int by_interest(const void *left, const void *right) {
    const tl_series *a = *(const tl_series *const *)left, *b = *(const tl_series *const *)right;
    const double of_a = size_of(tl_worst_change_point(a)), of_b = size_of(tl_worst_change_point(b));
    if (of_a != of_b) return of_a > of_b ? -1 : 1;
    if (!a->change_count != !b->change_count) return a->change_count ? -1 : 1;
    return (a > b) - (a < b);
}

const tl_series **tl_series_by_interest(const tl_history *history) {
    const tl_series **sorted = calloc(history->series_count + 1, sizeof(tl_series *));
    if (!sorted) return NULL;
    for (size_t i = 0; i < history->series_count; i++) sorted[i] = &history->series[i];
    qsort(sorted, history->series_count, sizeof(tl_series *), by_interest);
    return sorted;
}
