/* Which columns tell a table's benchmarks apart. Rows that are alike in those, and in commit and
 * machine, are repetitions, so a key that is missed would blend unlike things. */
#include "engine/base/typed.h"
#include "results/base/array.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>

/* A name's parts are in this order. Each heading may have "name" after it. */
static const char *const NAMES[] = {"suite",  "group",    "benchmark", "bench", "test",   "case",
                                    "kernel", "function", "workload",  "name",  "series", "metric"};
static const char PARAMETERS[] = "n m k batch batch_size threads num_threads workers ranks dtype "
                                 "shape seq_len input_size problem_size block_size backend variant "
                                 "impl implementation algorithm";
static const char REPETITIONS[] =
    "run run_id rep repeat repetition iteration trial round attempt seed";
/* These number repetitions too, but with text under them they name a thing, such as a data set. */
static const char NUMBERINGS[] = "sample index";

/* Repeated measurements of one size or count lie closer together than this. */
static const double LEAST_SWEEP = 2;

static const char *heading_of(const tl_layout *c, size_t column) {
    return tl_sheet_cell(c->sheet, 0, column);
}

static bool is_among(const char *words, const char *heading) {
    char found[TL_CHOICE];
    return tl_choice_find(words, heading, found);
}

const char *tl_parameter_name(const char *heading) {
    if (!tl_spelt_like("param?(eter)[ _.:]?*", heading)) return heading;
    const char *name = heading + strcspn(heading, " _.:") + 1;
    return name + strspn(name, " ");
}

/* Returns the heading's place in NAMES, or their count. */
static size_t name_rank(const char *heading) {
    for (size_t rank = 0; rank < TL_COUNT(NAMES); rank++) {
        char longer[TL_CHOICE];
        snprintf(longer, sizeof longer, "%s_name", NAMES[rank]);
        if (tl_same_name(heading, NAMES[rank]) || tl_same_name(heading, longer)) return rank;
    }
    return TL_COUNT(NAMES);
}

/* Counts the groups that a column makes of those of `within`. */
static bool count_split(const tl_layout *c, const tl_groups *within, size_t column, size_t *count,
                        tl_error *err) {
    tl_groups split = {0};
    const bool ok = tl_groups_split(c->sheet, within, column, &split, err);
    *count = split.count;
    tl_groups_free(&split);
    return ok;
}

static bool decide_name(tl_layout *c, size_t column, tl_error *err) {
    const char *heading = heading_of(c, column);
    const bool is_stated = tl_any_glob_matches(c->import->table.keys, heading);
    const bool is_linux = tl_same_name(heading, "kernel") &&
                          isdigit((unsigned char)*tl_column_first_value(c->sheet, column));
    if (!is_stated && (is_linux || tl_column_holds_numbers(c->sheet, column))) return true;
    /* A name that is new with each commit is the commit's own, and would make no series. */
    const size_t rows = c->sheet->row_count - 1;
    if (!is_stated && tl_same_name(heading, "name") && rows > 1 && c->commits.count == rows &&
        !tl_has_value_column(c->sheet)) {
        size_t names;
        if (!count_split(c, &(tl_groups){0}, column, &names, err)) return false;
        if (names == rows) return true;
    }
    c->roles[column] = TL_COLUMN_NAME;
    return true;
}

static bool fail_unclear(const tl_layout *c, size_t column, const char *doubt, const char *if_not,
                         tl_error *err) {
    const char *heading = heading_of(c, column);
    char remedy[sizeof err->remedy];
    snprintf(remedy, sizeof remedy,
             "if it tells benchmarks apart, give --key '%.30s' or make its heading "
             "'parameter_%.30s'; %s",
             heading, heading, if_not);
    tl_error_set(err, TL_E_INPUT, remedy, "%s", doubt);
    return tl_sheet_blame(c->sheet, 0, column, err);
}

static bool decide_parameter(tl_layout *c, size_t column, tl_error *err) {
    size_t values, in_commits;
    if (!count_split(c, &(tl_groups){0}, column, &values, err)) return false;
    tl_groups commits = {0};
    const bool ok = tl_groups_split(c->sheet, &commits, c->commit, &commits, err) &&
                    count_split(c, &commits, column, &in_commits, err);
    const bool never_recurs = ok && commits.count > 1 && values == in_commits;
    tl_groups_free(&commits);
    if (!ok) return false;
    if (never_recurs)
        return fail_unclear(c, column,
                            "it looks like a parameter, but no two commits share a value",
                            "if not, give --ignore, or another heading", err);
    c->roles[column] = TL_COLUMN_PARAMETER;
    return true;
}

static bool has_other_numbers(const tl_layout *c, size_t column) {
    for (size_t other = 0; other < c->sheet->width; other++) {
        const bool may_be_result =
            c->roles[other] == TL_COLUMN_UNDECIDED || c->roles[other] == TL_COLUMN_RESULT;
        if (other != column && may_be_result && tl_column_holds_numbers(c->sheet, other))
            return true;
    }
    return false;
}

/* A plain `size` is the problem's if one commit has several, and the program's if it changes only
 * from commit to commit. `repeats` are the rows that are alike in commit and in all other keys. */
static bool decide_size(tl_layout *c, const tl_groups *repeats, size_t column, tl_error *err) {
    if (!has_other_numbers(c, column)) return true;
    size_t in_repeats, in_benchmarks;
    if (!count_split(c, repeats, column, &in_repeats, err)) return false;
    if (!count_split(c, &c->benchmarks, column, &in_benchmarks, err)) return false;
    if (in_repeats > repeats->count || !tl_column_holds_numbers(c->sheet, column))
        c->roles[column] = TL_COLUMN_PARAMETER;
    else if (in_benchmarks == c->benchmarks.count)
        return fail_unclear(c, column, "it may be a parameter or a result",
                            "if it is a result, add its unit, as in 'size (bytes)'", err);
    return true;
}

static bool decide_by_heading(tl_layout *c, size_t column, tl_error *err) {
    const char *heading = heading_of(c, column);
    if (name_rank(heading) < TL_COUNT(NAMES)) return decide_name(c, column, err);
    if (tl_any_glob_matches(c->import->table.keys, heading) ||
        tl_parameter_name(heading) != heading) {
        c->roles[column] = TL_COLUMN_PARAMETER;
    } else if (is_among(PARAMETERS, heading)) {
        return decide_parameter(c, column, err);
    } else if (is_among(REPETITIONS, heading) ||
               (is_among(NUMBERINGS, heading) && tl_column_holds_numbers(c->sheet, column))) {
        c->roles[column] = TL_COLUMN_LEFT_OUT;
        tl_import_note(c->import, "column '%.100s' numbers repetitions, and was left out", heading);
    }
    return true;
}

static int by_place_in_name(const void *left, const void *right, void *context) {
    const tl_layout *c = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const size_t rank_a = name_rank(heading_of(c, a)), rank_b = name_rank(heading_of(c, b));
    if (rank_a != rank_b) return TL_ORDER(rank_a, rank_b);
    return tl_compare_names(tl_parameter_name(heading_of(c, a)),
                            tl_parameter_name(heading_of(c, b)));
}

/* One name may have a time and a size, but its time in ms and in s is one thing. */
static bool split_by_unit(tl_layout *c, tl_error *err) {
    tl_groups units = {0};
    if (!tl_groups_split(c->sheet, &(tl_groups){0}, c->unit, &units, err)) return false;
    double *per_second = calloc(units.count + 1, sizeof *per_second);
    for (size_t row = 1, known = 0; per_second && row < c->sheet->row_count; row++) {
        const size_t unit = units.of_row[row];
        if (unit == known)
            per_second[known++] = tl_unit_named(tl_sheet_cell(c->sheet, row, c->unit)).per_second;
        c->per_second[row] = per_second[unit];
        if (per_second[unit]) units.of_row[row] = units.count;
    }
    const bool ok =
        per_second ? tl_groups_split_by(c->sheet, &c->benchmarks, units.of_row, &c->benchmarks, err)
                   : tl_fail_memory(err);
    free(per_second);
    tl_groups_free(&units);
    return ok;
}

static bool add_key(tl_layout *c, size_t column, tl_error *err) {
    if (c->roles[column] != TL_COLUMN_NAME && c->roles[column] != TL_COLUMN_PARAMETER) return true;
    c->keys[c->key_count++] = column;
    return tl_groups_split(c->sheet, &c->benchmarks, column, &c->benchmarks, err);
}

static bool find_repeats(const tl_layout *c, tl_groups *repeats, tl_error *err) {
    return tl_groups_split_by(c->sheet, &c->commits, c->benchmarks.of_row, repeats, err);
}

bool tl_layout_find_keys(tl_layout *c, tl_error *err) {
    if (!split_by_unit(c, err)) return false;
    for (size_t column = 0; column < c->sheet->width; column++) {
        if (c->roles[column] != TL_COLUMN_UNDECIDED) continue;
        if (!decide_by_heading(c, column, err) || !add_key(c, column, err)) return false;
    }
    const size_t size = tl_sheet_column(c->sheet, "size");
    if (size < c->sheet->width && c->roles[size] == TL_COLUMN_UNDECIDED) {
        tl_groups repeats = {0};
        const bool ok = find_repeats(c, &repeats, err) && decide_size(c, &repeats, size, err) &&
                        add_key(c, size, err);
        tl_groups_free(&repeats);
        if (!ok) return false;
    }
    qsort_r(c->keys, c->key_count, sizeof *c->keys, by_place_in_name, c);
    return true;
}

/* What a column does among the rows that would count as one benchmark's repetitions. */
typedef struct variety {
    size_t rows, values;
    double least, most;
} variety;

typedef struct survey {
    size_t repeated, varied,
        swept;           /* Groups with several rows; several values; values far apart. */
    size_t values, uses; /* Of the varied groups: distinct values in all, and the sum of each's. */
    size_t varied_rows;
} survey;

static void sum_up(const variety *groups, size_t count, survey *s) {
    for (const variety *g = groups; g < groups + count; g++) {
        s->repeated += g->rows > 1;
        if (g->values < 2) continue;
        s->varied++;
        s->uses += g->values;
        s->varied_rows += g->rows;
        s->swept += g->least > 0 && g->most >= LEAST_SWEEP * g->least;
    }
}

static void tally(const tl_layout *c, const tl_groups *repeats, const tl_groups *within,
                  size_t column, variety *groups) {
    for (size_t row = 1, seen = 0; row < c->sheet->row_count; row++) {
        variety *g = &groups[repeats->of_row[row]];
        const double number = tl_any_number(tl_sheet_cell(c->sheet, row, column));
        g->least = g->rows ? fmin(g->least, number) : number;
        g->most = g->rows ? fmax(g->most, number) : number;
        g->rows++;
        if (within->of_row[row] < seen) continue;
        seen++;
        g->values++;
    }
}

static bool survey_column(const tl_layout *c, const tl_groups *repeats, size_t column, survey *s,
                          tl_error *err) {
    tl_groups within = {0}, values = {0};
    variety *groups = calloc(repeats->count, sizeof *groups);
    bool *is_counted = calloc(c->sheet->row_count, sizeof *is_counted);
    bool ok = (groups && is_counted) || tl_fail_memory(err);
    ok = ok && tl_groups_split(c->sheet, repeats, column, &within, err) &&
         tl_groups_split(c->sheet, &c->benchmarks, column, &values, err);
    if (ok) {
        tally(c, repeats, &within, column, groups);
        sum_up(groups, repeats->count, s);
    }
    for (size_t row = 1; ok && row < c->sheet->row_count; row++) {
        if (groups[repeats->of_row[row]].values < 2 || is_counted[values.of_row[row]]) continue;
        is_counted[values.of_row[row]] = true;
        s->values++;
    }
    free(groups);
    free(is_counted);
    tl_groups_free(&within);
    tl_groups_free(&values);
    return ok;
}

/* Says whether a heading is one that results have, as `memory` and `iterations` are. */
static bool sounds_measured(const char *heading) {
    const bool is_plain_size = tl_unit_of(heading).is_size &&
                               tl_spelt_like("@(bytes|*size*|*length*|message*|payload*)", heading);
    return is_among("iterations samples calls", heading) ||
           (!is_plain_size && tl_meaning_of(heading, NULL).better != TL_BETTER_UNKNOWN);
}

/* A parameter takes several values within a commit, and the same ones at the next commit. With one
 * commit to go by, it is text, or numbers far apart. A size in bytes may be measured, so it
 * has to be far apart in any case. What sounds measured has to show every sign. */
static bool looks_like_key(const tl_layout *c, size_t column, const survey *s) {
    if (2 * s->varied <= s->repeated) return false;
    const bool is_text = !tl_column_holds_numbers(c->sheet, column);
    const bool is_sweep = 2 * s->swept > s->varied;
    const bool recurs = 3 * s->values <= 2 * s->uses;
    if (!is_text && sounds_measured(heading_of(c, column)))
        return is_sweep && recurs && s->uses == s->varied_rows;
    if (c->commits.count == 1) return is_text || is_sweep;
    return recurs && (is_sweep || !tl_unit_of(heading_of(c, column)).is_size);
}

static bool may_be_key(const tl_layout *c, size_t column) {
    if (c->roles[column] != TL_COLUMN_UNDECIDED) return false;
    const char *heading = heading_of(c, column);
    const tl_table_hints *hints = &c->import->table;
    if (tl_any_glob_matches(hints->higher, heading) || tl_any_glob_matches(hints->lower, heading))
        return false;
    if (tl_is_value_heading(heading)) return false;
    if (tl_read_date(tl_column_first_value(c->sheet, column), true, &(int64_t){0})) return false;
    const tl_unit unit = tl_unit_of(heading);
    return !unit.per_second && !unit.is_rate && has_other_numbers(c, column);
}

bool tl_layout_check_repeats(const tl_layout *c, tl_error *err) {
    tl_groups repeats = {0};
    bool ok = find_repeats(c, &repeats, err);
    const bool has_repeats = repeats.count < c->sheet->row_count - 1;
    for (size_t column = 0; ok && has_repeats && column < c->sheet->width; column++) {
        if (!may_be_key(c, column)) continue;
        survey s = {0};
        ok = survey_column(c, &repeats, column, &s, err);
        if (ok && looks_like_key(c, column, &s))
            ok = fail_unclear(c, column,
                              "rows of one commit differ in it, and would be merged as repetitions",
                              "if they are repetitions, give --ignore, or --lower or --higher for "
                              "a result",
                              err);
    }
    tl_groups_free(&repeats);
    return ok;
}
