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

tl_phrase tl_format_turn(const tl_series *series, const tl_turn *turn) {
    const bool rose = turn->shift.after > turn->shift.before;
    const char *word = !series->unit ? (rose ? "slower" : "faster") : rose ? "higher" : "lower";
    if (isnan(turn->ratio)) return tl_phrase_of("%s", word);
    const double factor = fmax(turn->ratio, 1 / turn->ratio);
    return tl_phrase_of("%s %s",
                        factor >= 2 ? tl_format_ratio(factor).text
                                    : tl_format_percent(fabs(turn->ratio - 1)).text,
                        word);
}

const char *tl_turn_cause(const tl_turn *turn) {
    if (turn->environment) return turn->code_changed ? "environment, or code" : "environment";
    if (!turn->code_changed) return "unknown";
    return turn->shift.first == turn->shift.last ? "code" : "gradual drift";
}

static tl_row turn_row(const tl_series *series, const tl_turn *turn) {
    const tl_source *first = series->readings[turn->shift.first].source,
                    *last = series->readings[turn->shift.last].source;
    const tl_phrase where = tl_format_source(first);
    return (tl_row){
        .cells = {
            [TL_TURN_SIZE] = {.phrase = tl_format_turn(series, turn),
                              .style = turn->worse ? TL_BAD : TL_GOOD},
            [TL_TURN_WHERE] = {.phrase = first == last ? where
                                                       : tl_phrase_of("%s to %s", where.text,
                                                                      tl_format_source(last).text)},
            [TL_TURN_DATE] = {.phrase = tl_phrase_of("%.10s", first->started), .style = TL_DIM},
            [TL_TURN_BEFORE] = {.phrase = tl_format_value(series, turn->shift.before)},
            [TL_TURN_AFTER] = {.phrase = tl_format_value(series, turn->shift.after)},
            [TL_TURN_CAUSE] = {.text = tl_turn_cause(turn),
                               .style = turn->environment ? TL_WARNING : TL_PLAIN}}};
}

bool tl_table_of_turns(const tl_series *series, tl_table *table, tl_error *err) {
    static const char *const headings[] = {"change", "first commit", "date",
                                           "before", "after",        "cause"};
    if (!tl_table_begin(table, "lllrrl", headings, series->turn_count, err)) return false;
    for (size_t i = 0; i < series->turn_count; i++)
        tl_table_add(table, turn_row(series, &series->turns[i]));
    return true;
}

static double size_of(const tl_turn *turn) {
    return !turn ? 0 : isnan(turn->ratio) ? INFINITY : fabs(log(turn->ratio));
}

const tl_turn *tl_worst_turn(const tl_series *series) {
    const tl_turn *worst = NULL;
    for (size_t i = 0; i < series->turn_count; i++)
        if (tl_turn_stands(series, &series->turns[i]) &&
            size_of(&series->turns[i]) > size_of(worst))
            worst = &series->turns[i];
    return worst;
}

static int by_interest(const void *left, const void *right) {
    const tl_series *a = *(const tl_series *const *)left, *b = *(const tl_series *const *)right;
    const double of_a = size_of(tl_worst_turn(a)), of_b = size_of(tl_worst_turn(b));
    if (of_a != of_b) return of_a > of_b ? -1 : 1;
    if (!a->turn_count != !b->turn_count) return a->turn_count ? -1 : 1;
    return (a > b) - (a < b);
}

const tl_series **tl_series_by_interest(const tl_history *history) {
    const tl_series **sorted = calloc(history->series_count + 1, sizeof(tl_series *));
    if (!sorted) return NULL;
    for (size_t i = 0; i < history->series_count; i++) sorted[i] = &history->series[i];
    qsort(sorted, history->series_count, sizeof(tl_series *), by_interest);
    return sorted;
}
