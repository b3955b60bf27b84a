#include "reports/comparison/profile.h"
#include "reports/comparison/comparison.h"
#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

enum { INDENT = 4, CALLERS_SHOWN = 3, FUNCTIONS_ON_REQUEST = 10, LONGEST_CALLER = 60 };

TL_PRINTF(3, 4)
static void append(char *text, size_t capacity, const char *format, ...) {
    const size_t length = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + length, capacity - length, format, args);
    va_end(args);
}

static void append_place(char *text, size_t capacity, const json_object *function) {
    const char *file = tl_json_string(function, "file");
    if (*file) append(text, capacity, "%s:%d", file, (int)tl_json_int(function, "line"));
    if (tl_json_bool(function, "touched")) append(text, capacity, ", changed");
}

/* The nearest few are shown, and any further ones up to the first that was changed. */
static size_t count_callers(const json_object *callers) {
    const size_t count = tl_json_length(callers);
    size_t first = 0;
    while (first < count && !tl_json_bool(tl_json_item(callers, first), "touched")) first++;
    if (first < count && first >= CALLERS_SHOWN) return first + 1;
    return count < CALLERS_SHOWN ? count : CALLERS_SHOWN;
}

static void write_callers(const json_object *callers, char *text, size_t capacity) {
    for (size_t i = 0; i < count_callers(callers); i++) {
        const json_object *caller = tl_json_item(callers, i);
        const char *name = tl_json_string(caller, "function");
        const tl_phrase start = tl_phrase_start(name, LONGEST_CALLER);
        append(text, capacity, "%s%s%s", i ? " < " : "", start.text,
               strcmp(start.text, name) == 0 ? "" : "...");
        if (!*tl_json_string(caller, "file") || (i && !tl_json_bool(caller, "touched"))) continue;
        append(text, capacity, " (");
        append_place(text, capacity, caller);
        append(text, capacity, ")");
    }
}

static bool is_alone(const json_object *function) {
    return !isfinite(tl_json_real(function, "base_seconds"));
}

static tl_row row_of(const json_object *function) {
    const double base = tl_json_real(function, "base_seconds");
    const double head = tl_json_real(function, "head_seconds");
    const tl_interval growth = {is_alone(function) ? head : head - base,
                                tl_json_real(function, "low"), tl_json_real(function, "high")};
    const tl_phrase size = tl_format_time(growth.median);
    tl_row row = {
        .cells = {
            [TL_GROWTH] = {.phrase = size, .style = TL_BOLD},
            [TL_GROWTH_BOUNDS] = {.phrase = tl_format_difference_bounds(growth), .style = TL_DIM},
            [TL_FUNCTION] = {.text = tl_json_string(function, "function"), .style = TL_BOLD}}};
    if (is_alone(function)) {
        row.cells[TL_OWN_HEAD].phrase = tl_format_percent(tl_json_real(function, "share"));
        return row;
    }
    row.cells[TL_GROWTH].phrase = tl_phrase_of("+%s", size.text);
    row.cells[TL_OWN_BASE].phrase = base > 0 ? tl_format_time(base) : tl_phrase_of("0");
    row.cells[TL_OWN_HEAD].phrase = tl_format_time(head);
    return row;
}

tl_function_words tl_function_words_of(const tl_change *change, size_t index) {
    const json_object *function = tl_json_item(change->profile, index);
    const char *waits_in = tl_json_string(function, "waits_in");
    tl_function_words words = {.row = row_of(function)};
    append_place(words.where, sizeof words.where, function);
    if (*waits_in)
        append(words.where, sizeof words.where, "%swaiting in %s", *words.where ? ", " : "",
               waits_in);
    if (*tl_json_string(function, "only_from"))
        append(words.where, sizeof words.where, "%sonly from this caller",
               *words.where ? ", " : "");
    write_callers(tl_json_member(function, "callers"), words.callers, sizeof words.callers);
    return words;
}

tl_table tl_function_columns(const tl_change *change) {
    static const char *const two[] = {"own time", "interval", "base", "head", "function"};
    static const char *const one[] = {"own time", "interval", "", "share", "function"};
    const char *const *headings = is_alone(tl_json_item(change->profile, 0)) ? one : two;
    tl_table table = {.alignment = "r+rrl"};
    for (size_t i = 0; i <= TL_FUNCTION; i++) {
        table.headings.cells[i] = (tl_cell){.text = headings[i], .style = TL_DIM};
        table.used[i] = *headings[i] != '\0';
    }
    return table;
}

size_t tl_count_functions(const tl_change *change, size_t most) {
    const size_t count = tl_json_length(change->profile);
    return count < most ? count : most;
}

bool tl_is_profiled(const tl_change *change) {
    return tl_json_length(change->profile) || *change->profile_note;
}

static void put_line(tl_console *console, int indent, const char *label, const char *text) {
    if (!*text) return;
    tl_console_wrap(console, TL_PLAIN, indent, label);
    tl_console_wrap(console, TL_PLAIN, indent, text);
    tl_console_end_line(console);
}

static void put_functions(tl_console *console, const tl_change *change, size_t count) {
    tl_row rows[FUNCTIONS_ON_REQUEST];
    tl_table table = tl_function_columns(change);
    table.rows = rows;
    for (; table.count < count && table.count < TL_COUNT(rows); table.count++)
        rows[table.count] = tl_function_words_of(change, table.count).row;
    const tl_layout layout = tl_console_measure(console, &table, INDENT);
    tl_console_put_row(console, &layout, &table.headings);
    for (size_t i = 0; i < table.count; i++) {
        tl_function_words words = tl_function_words_of(change, i);
        char *name = tl_text_of("%s (%s)", rows[i].cells[TL_FUNCTION].text, words.where);
        if (name && *words.where) words.row.cells[TL_FUNCTION].text = name;
        tl_console_put_row(console, &layout, &words.row);
        free(name);
        put_line(console, 2 * INDENT, "called from ", words.callers);
    }
}

static void put_case(tl_console *console, const tl_comparison *comparison,
                     const tl_change *change) {
    if (tl_has_several_suites(comparison)) {
        tl_console_put(console, TL_BOLD, change->suite);
        tl_console_put(console, TL_BOLD, ": ");
    }
    tl_console_put(console, TL_BOLD, change->case_name);
    if (strcmp(change->backend, TL_NO_BACKEND) == 0) return;
    tl_console_put(console, TL_PLAIN, " on ");
    tl_console_put(console, TL_BOLD, change->backend);
}

static void put_profile(tl_console *console, const tl_change *change, size_t most_functions) {
    const size_t count = tl_count_functions(change, most_functions);
    if (count) put_functions(console, change, count);
    put_line(console, INDENT, "", change->profile_note);
}

void tl_console_put_profiles(tl_console *console, const tl_comparison *comparison) {
    for (const tl_change *c = tl_next_change(comparison, NULL); c;
         c = tl_next_change(comparison, c)) {
        if (!tl_is_profiled(c)) continue;
        tl_console_put(console, TL_PLAIN, "Why it is slower: ");
        put_case(console, comparison, c);
        tl_console_end_line(console);
        put_profile(console, c, TL_TOP_FUNCTIONS);
        tl_console_end_line(console);
    }
}

void tl_report_profiles(const tl_comparison *profiles, FILE *out) {
    tl_console console = tl_console_open(out);
    for (size_t i = 0; i < profiles->change_count; i++) {
        const tl_change *change = &profiles->changes[i];
        if (i) tl_console_end_line(&console);
        put_case(&console, profiles, change);
        tl_console_end_line(&console);
        put_profile(&console, change, FUNCTIONS_ON_REQUEST);
    }
    tl_console_close(&console);
}
