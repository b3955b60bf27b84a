/* What `cargo bench` prints. One run may hold the lines of both libtest and criterion. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include "results/import/names.h"
#include "results/import/sheet/spellings.h"
#include <stdlib.h>
#include <string.h>

/* libtest gives the range of 50 samples, from their 5th to their 95th percentile. */
static const double LIBTEST_SAMPLES = 50, RANGE_PER_DEVIATION = 3.29;
/* criterion gives a 95% interval, and takes at least 10 samples. */
static const double CRITERION_SAMPLES = 10, INTERVAL_PER_ERROR = 3.92;

/* The words of "[low unit estimate unit high unit]". */
enum { LOW = 0, ESTIMATE = 2, HIGH = 4, INTERVAL_WORDS = 6 };

typedef struct reader {
    tl_benchmarks *all;
    bool is_in_libtest;
    const char *test;     /* The latest "test NAME ..." line, from the name on, until its result. */
    const char *previous; /* The latest line that was not empty. */
} reader;

/* The name is the text up to `end`, less the spaces there. */
static tl_benchmark *add(const reader *r, const char *start, const char *end, const char *harness,
                         tl_error *err) {
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
    if (end == start) {
        (void)tl_fail_broken(err, "the benchmark has no name");
        return NULL;
    }
    char *name = strndup(start, (size_t)(end - start));
    tl_benchmark *benchmark = name ? tl_benchmarks_add(r->all, name, name, err) : NULL;
    if (!name) (void)tl_fail_memory(err);
    if (benchmark) {
        tl_json_put_text(&benchmark->params, TL_TEST_PARAM, name);
        tl_json_put_text(&benchmark->params, TL_HARNESS_PARAM, harness);
    }
    free(name);
    return benchmark;
}

/* criterion prints libtest's lines on request. */
static tl_benchmark *add_test(reader *r, tl_error *err) {
    const char *name = r->test;
    r->test = NULL;
    return add(r, name, strstr(name, " ..."), r->is_in_libtest ? TL_LIBTEST : TL_CRITERION, err);
}

static bool fail_test(reader *r, tl_error *err) {
    tl_benchmark *benchmark = add_test(r, err);
    if (benchmark) tl_benchmark_end(benchmark, TL_STATUS_FAILED, "it failed");
    return benchmark != NULL;
}

/* The text is as in "1,234.50 ns/iter (+/- 12.25) = 810 MB/s". */
static bool read_test(reader *r, const char *text, tl_error *err) {
    enum { TIME = 0, UNIT = 1, SCATTER = 3, RATE = 4 };
    tl_words words;
    tl_words_split(text, "()=", &words);
    const double value = tl_word_number(&words, TIME), seconds = tl_word_seconds(&words, TIME);
    const double scatter = tl_word_number(&words, SCATTER);
    if (isnan(value + scatter)) return tl_fail_broken(err, "its time is not whole");
    tl_benchmark *benchmark = add_test(r, err);
    if (!benchmark) return false;
    if (isnan(seconds)) return tl_benchmark_add_value(benchmark, "", words.at[UNIT], value, err);
    tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, "MB/s", tl_word_number(&words, RATE));
    const double deviation =
        scatter * seconds / value / (r->is_in_libtest ? RANGE_PER_DEVIATION : 1);
    return tl_benchmark_set_summary(benchmark, "median", seconds, deviation,
                                    r->is_in_libtest ? LIBTEST_SAMPLES : CRITERION_SAMPLES, err);
}

/* A long name has the line above for itself. */
static bool read_estimate(const reader *r, const char *line, const char *label, tl_error *err) {
    tl_words words;
    tl_words_split(strchr(label, '['), "[]", &words);
    const double value = tl_word_number(&words, ESTIMATE);
    if (words.count != INTERVAL_WORDS || isnan(value) || !strchr(label, ']'))
        return tl_fail_broken(err, "its time is not whole");
    const bool is_above = label == line;
    tl_benchmark *benchmark = add(r, is_above ? r->previous : line,
                                  is_above ? strchr(r->previous, '\0') : label, TL_CRITERION, err);
    if (!benchmark) return false;
    const double seconds = tl_word_seconds(&words, ESTIMATE);
    if (isnan(seconds))
        return tl_benchmark_add_value(benchmark, "", words.at[ESTIMATE + 1], value, err);
    const double width = tl_word_seconds(&words, HIGH) - tl_word_seconds(&words, LOW);
    return tl_benchmark_set_summary(benchmark, "estimate", seconds,
                                    width / INTERVAL_PER_ERROR * sqrt(CRITERION_SAMPLES),
                                    CRITERION_SAMPLES, err);
}

/* The unit is as in "GiB/s" or "Melem/s". */
static void read_rate(const reader *r, const char *text) {
    static const char PREFIXES[] = "KMG";
    tl_words words;
    tl_words_split(text, "[]", &words);
    if (words.count != INTERVAL_WORDS || !r->all->count) return;
    const char *unit = words.at[ESTIMATE + 1], *prefix = strchr(PREFIXES, *unit);
    const bool is_bytes = strstr(unit, "B/s");
    if (!is_bytes && !strstr(unit, "elem/s")) return;
    const double step = unit[1] == 'i' ? 1024 : 1000;
    const double scale = prefix ? pow(step, (double)(prefix - PREFIXES + 1)) : 1;
    tl_benchmark_add_figure(&r->all->at[r->all->count - 1], TL_COUNTER_PREFIX,
                            is_bytes ? "bytes_per_second" : "items_per_second",
                            scale * tl_word_number(&words, ESTIMATE));
}

/* Returns the place of a label such as "time:" that an interval follows, or NULL. An interval of
 * percentages is a change since the last run. */
static const char *find_label(const char *line, const char *label) {
    const char *bracket = strrchr(line, '[');
    if (!bracket || strchr(bracket, '%') || !strchr("0123456789", *tl_unindented(bracket + 1)))
        return NULL;
    while (bracket > line && (bracket[-1] == ' ' || bracket[-1] == '\t')) bracket--;
    const size_t length = strlen(label);
    if ((size_t)(bracket - line) < length) return NULL;
    return tl_after(bracket - length, label) ? bracket - length : NULL;
}

static bool read_line(reader *r, const char *line, tl_error *err) {
    if (tl_after(line, "running ") && strstr(line, " test")) r->is_in_libtest = true;
    if (tl_after(line, "test result: ")) r->is_in_libtest = false;
    if (tl_after(line, "test ") && strstr(line + strlen("test "), " ..."))
        r->test = line + strlen("test ");
    const char *result = r->test ? strstr(line, "... bench:") : NULL;
    if (r->test && tl_after(line, "bench:")) result = line;
    if (result) return read_test(r, strchr(result, ':') + 1, err);
    if (r->test && (strstr(line, " ... FAILED") || strcmp(line, "FAILED") == 0))
        return fail_test(r, err);
    const char *rate = find_label(line, "thrpt:"), *time = find_label(line, "time:");
    if (rate) read_rate(r, strchr(rate, '['));
    return !time || read_estimate(r, line, time, err);
}

static bool read_text(const tl_lines *lines, tl_benchmarks *all, tl_error *err) {
    reader r = {.all = all, .previous = ""};
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = tl_unindented(lines->at[i]);
        if (!read_line(&r, line, err)) return tl_fail_within(err, "line %zu", i + 1);
        if (*line) r.previous = line;
    }
    return true;
}

const tl_format tl_format_cargo_bench = {.name = "libtest or criterion",
                                         .workload = TL_CARGO_WORKLOAD,
                                         .signs = {"*bench: *[0-9] */iter (+/- *",
                                                   "time: *\\[[0-9]* * * * * *]",
                                                   "*[ \t]time: *\\[[0-9]* * * * * *]"},
                                         .read_lines = read_text};
