/* What Catch2 prints by default: a heading for each test case and section, and a table below it. */
#include "results/import/formats/formats.h"
#include <stdlib.h>
#include <string.h>

/* A name is wrapped within NAME_WIDTH. A row's last words are "samples iterations time unit". */
enum { NAME_WIDTH = 36, ROW_WORDS = 4 };

typedef struct reader {
    const tl_lines *lines;
    tl_benchmarks *all;
    const char *program, *test, *path, *name; /* They are on the heap. */
    bool is_in_table, is_analysed;
} reader;

static const char *line_at(const reader *r, size_t index) {
    return index < r->lines->count ? r->lines->at[index] : "";
}

static bool is_rule(const char *line, const char *mark) {
    return strlen(line) > NAME_WIDTH && !line[strspn(line, mark)];
}

/* Adds a line of a wrapped text, less the spaces at its end. */
static void add_wrapped(const char **text, const char *line, size_t length) {
    while (length && line[length - 1] == ' ') length--;
    if (!length) return;
    const bool goes_on = *text && **text;
    tl_text_set(text, "%s%s%.*s", goes_on ? *text : "", goes_on ? " " : "", (int)length, line);
}

/* A heading lies between two rules, above the place in the source and a row of dots. */
static void read_heading(reader *r, size_t dots) {
    size_t end = dots;
    while (end && !is_rule(line_at(r, end), "-")) end--;
    size_t first = end;
    while (first && !is_rule(line_at(r, first - 1), "-")) first--;
    tl_text_set(&r->test, "%s", "");
    for (; first < end; first++) {
        const char *line = line_at(r, first);
        if (strspn(line, " ") == strlen("  ")) break;
        add_wrapped(&r->test, tl_unindented(line), strlen(tl_unindented(line)));
    }
    tl_text_set(&r->path, "%s", r->test);
    for (; first < end; first++)
        tl_text_set(&r->path, "%s/%s", r->path, tl_unindented(line_at(r, first)));
}

static tl_benchmark *add(reader *r, tl_error *err) {
    char *name =
        tl_text_of("%s%s%s", r->path ? r->path : "", r->path ? "/" : "", r->name ? r->name : "");
    tl_benchmark *benchmark = name ? tl_benchmarks_add(r->all, name, name, err) : NULL;
    if (!name) (void)tl_fail_memory(err);
    free(name);
    tl_text_set(&r->name, "%s", "");
    if (!benchmark) return NULL;
    tl_json_put_text(&benchmark->params, TL_TEST_PARAM, r->test);
    tl_json_put_text(&benchmark->params, TL_PROGRAM_PARAM, r->program);
    return benchmark;
}

/* Returns the first of the three times that make up the line, or NaN. */
static double estimate_in(const char *line) {
    enum { ESTIMATE_WORDS = 6 };
    tl_words words;
    tl_words_split(line, "", &words);
    const bool is_whole =
        words.count >= ESTIMATE_WORDS && !isnan(tl_word_seconds(&words, words.count - 2));
    return is_whole ? tl_word_seconds(&words, words.count - ESTIMATE_WORDS) : NAN;
}

/* Reads the row whose counts are in line `*index`, and steps to its last line. What the benchmark
 * itself printed comes before its mean. */
static bool read_row(reader *r, const tl_words *words, size_t *index, tl_error *err) {
    const size_t first = words->count - ROW_WORDS;
    const char *line = line_at(r, *index);
    add_wrapped(&r->name, line, (size_t)(words->start[first] - line));
    tl_benchmark *benchmark = add(r, err);
    if (!benchmark) return false;
    const double samples = tl_word_number(words, first);
    const int64_t calls = strtoll(words->at[first + 1], NULL, 10);
    if (calls > 0) benchmark->calls = calls;
    if (!r->is_analysed)
        return tl_benchmark_set_summary(benchmark, "mean", tl_word_seconds(words, first + 2), NAN,
                                        samples, err);
    while (++*index < r->lines->count && !is_rule(line_at(r, *index), "-=")) {
        const double mean = estimate_in(line_at(r, *index));
        if (isnan(mean)) continue;
        ++*index;
        return tl_benchmark_set_summary(benchmark, "mean", mean, estimate_in(line_at(r, *index)),
                                        samples, err);
    }
    --*index;
    tl_benchmark_end(benchmark, TL_STATUS_FAILED, "it printed no result");
    return true;
}

static bool read_in_table(reader *r, size_t *index, tl_error *err) {
    const char *line = line_at(r, *index), *failure = strstr(line, "Benchmark failed");
    tl_words words;
    tl_words_split(line, "", &words);
    const size_t first = words.count - ROW_WORDS;
    if (words.count >= ROW_WORDS &&
        !isnan(tl_word_number(&words, first) + tl_word_number(&words, first + 1) +
               tl_word_seconds(&words, first + 2)))
        return read_row(r, &words, index, err);
    if (failure) {
        add_wrapped(&r->name, line, (size_t)(failure - line));
        tl_benchmark *benchmark = add(r, err);
        if (benchmark) tl_benchmark_end(benchmark, TL_STATUS_FAILED, failure);
        return benchmark != NULL;
    }
    if (*line && strlen(line) <= NAME_WIDTH)
        add_wrapped(&r->name, line, strlen(line));
    else
        tl_text_set(&r->name, "%s", "");
    return true;
}

static bool read_line(reader *r, size_t *index, tl_error *err) {
    const char *line = line_at(r, *index), *banner = strstr(line, " is a Catch");
    if (banner) tl_text_set(&r->program, "%.*s", (int)(banner - line), line);
    if (is_rule(line, ".")) {
        read_heading(r, *index);
        r->is_in_table = false;
    } else if (tl_after(line, "benchmark name ") && strstr(line, " samples ")) {
        r->is_in_table = true;
        r->is_analysed = strstr(line, " est");
        tl_text_set(&r->name, "%s", "");
    } else if (r->is_in_table) {
        return read_in_table(r, index, err);
    }
    return true;
}

static bool read_text(const tl_lines *lines, tl_benchmarks *all, tl_error *err) {
    reader r = {.lines = lines, .all = all};
    bool ok = true;
    for (size_t i = 0; ok && i < lines->count; i++)
        ok = read_line(&r, &i, err) || tl_fail_within(err, "line %zu", i + 1);
    free((char *)r.program);
    free((char *)r.test);
    free((char *)r.path);
    free((char *)r.name);
    return ok;
}

const tl_format tl_format_catch2 = {.name = "Catch2",
                                    .workload = "catch2",
                                    .signs = {"benchmark name  * samples  * iterations *"},
                                    .read_lines = read_text};
