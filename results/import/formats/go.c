/* What `go test -bench` prints, as text or with -json. A name keeps its "-8", the number of
 * processors: -cpu 1,8 gives two benchmarks, and with one processor "size-8" has no such suffix. */
#include "results/import/formats/formats.h"
#include "results/import/meaning.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    tl_benchmarks *all;
    const char *package; /* It is "" if unknown. */
    const char *waiting; /* A benchmark whose own output has come between its name and result. */
    const char *named;   /* The latest one whose name stood alone on a line. */
    bool has_failure;    /* In this package. */
} reader;

static int word_length(const char *text) { return (int)strcspn(text, " \t"); }

/* Returns the package's name if the line is its last, and NULL otherwise. */
static const char *package_ended_by(const char *line) {
    const char *rest = tl_after(line, "ok  ");
    if (!rest) rest = tl_after(line, "FAIL");
    return rest && tl_unindented(rest) > rest ? tl_unindented(rest) : NULL;
}

/* A package is named only once a benchmark has succeeded, or else at its end. */
static const char *package_from(const tl_lines *lines, size_t first) {
    for (size_t i = first; i < lines->count; i++) {
        const char *line = tl_unindented(lines->at[i]);
        const char *name = tl_after(line, "pkg: ");
        if (!name) name = package_ended_by(line);
        if (name) return name;
    }
    return "";
}

/* The benchmark is the first word of `test`. `unit` is "" for its time. */
static tl_benchmark *find(const reader *r, const char *test, const char *unit, tl_error *err) {
    char *package = strndup(r->package, word_length(r->package));
    char *own = strndup(test, word_length(test));
    char *name = package && own ? tl_text_of("%s%s%s%s%s%s", package, *package && *own ? "/" : "",
                                             own, *unit ? " (" : "", unit, *unit ? ")" : "")
                                : NULL;
    tl_benchmark *benchmark = name ? tl_benchmarks_named(r->all, name, err) : NULL;
    if (!name) (void)tl_fail_memory(err);
    if (benchmark) {
        tl_json_put_text(&benchmark->params, TL_PACKAGE_PARAM, package);
        tl_json_put_text(&benchmark->params, TL_TEST_PARAM, own);
    }
    free(package);
    free(own);
    free(name);
    return benchmark;
}

static bool end(reader *r, const char *test, tl_status status, const char *reason, tl_error *err) {
    tl_benchmark *benchmark = find(r, test, "", err);
    if (benchmark) tl_benchmark_end(benchmark, status, reason);
    r->waiting = NULL;
    r->has_failure |= status == TL_STATUS_FAILED;
    return benchmark != NULL;
}

static bool give_up_waiting(reader *r, tl_error *err) {
    return !r->waiting || end(r, r->waiting, TL_STATUS_FAILED, "it printed no result", err);
}

static bool is_value(const tl_words *words, size_t index) {
    const char *word = words->at[index];
    return !isnan(tl_word_number(words, index)) || strcmp(word, "NaN") == 0 ||
           strcmp(word + 1, "Inf") == 0;
}

/* A result is a count of calls, and then pairs of a value and its unit. This returns the index of
 * the first value, or 0 if the line does not end in a result. */
static size_t first_value(const tl_words *words) {
    size_t first = words->count;
    while (first > 2 && is_value(words, first - 2) && !is_value(words, first - 1)) first -= 2;
    if (first == words->count) return 0;
    const char *calls = words->at[first - 1];
    return calls[strspn(calls, "0123456789")] ? 0 : first;
}

static double seconds_of(const tl_words *words, size_t first) {
    for (size_t i = first; first && i < words->count; i += 2)
        if (strcmp(words->at[i + 1], "ns/op") == 0) return tl_word_seconds(words, i);
    return NAN;
}

/* A benchmark may hide its time. Each of its other figures is then a case. */
static bool read_values(const reader *r, const char *test, const tl_words *words, size_t first,
                        tl_error *err) {
    for (size_t i = first; i < words->count; i += 2) {
        const char *unit = words->at[i + 1];
        tl_benchmark *benchmark = find(r, test, unit, err);
        if (!benchmark ||
            !tl_benchmark_add_value(benchmark, unit, unit, tl_word_number(words, i), err))
            return false;
    }
    return true;
}

static bool read_result(reader *r, const char *test, const tl_words *words, size_t first,
                        tl_error *err) {
    r->waiting = NULL;
    r->named = NULL;
    const double seconds = seconds_of(words, first);
    if (isnan(seconds)) return read_values(r, test, words, first, err);
    tl_benchmark *benchmark = find(r, test, "", err);
    if (!benchmark || !tl_benchmark_add_sample(benchmark, seconds, err)) return false;
    const int64_t calls = strtoll(words->at[first - 1], NULL, 10);
    if (calls > 0) benchmark->calls = calls;
    for (size_t i = first; i < words->count; i += 2)
        if (strcmp(words->at[i + 1], "ns/op") != 0)
            tl_benchmark_add_figure(benchmark, TL_COUNTER_PREFIX, words->at[i + 1],
                                    tl_word_number(words, i));
    return true;
}

static bool read_line(reader *r, const char *line, tl_error *err) {
    const char *failed = strstr(line, "--- FAIL: Benchmark");
    const char *skipped = strstr(line, "--- SKIP: Benchmark");
    if (failed) return end(r, strchr(failed, 'B'), TL_STATUS_FAILED, "it failed", err);
    if (skipped) return end(r, strchr(skipped, 'B'), TL_STATUS_SKIPPED, "it skipped itself", err);

    tl_words words;
    tl_words_split(line, "", &words);
    const size_t first = first_value(&words);
    const bool has_time = !isnan(seconds_of(&words, first));
    const char *rest = tl_after(line, "Benchmark");
    if (rest && !islower((unsigned char)*rest) && words.count > 1) {
        if (first == 2 || has_time)
            return give_up_waiting(r, err) && read_result(r, line, &words, first, err);
        if (strchr(line, '\t') || !isnan(tl_word_number(&words, 1))) {
            if (!give_up_waiting(r, err)) return false;
            r->waiting = line;
            return true;
        }
    }
    /* With an empty first line of output, the name stands alone. */
    if (rest && words.count == 1 && !r->waiting) r->named = line;
    const char *test = r->waiting ? r->waiting : r->named;
    return !test || !has_time || read_result(r, test, &words, first, err);
}

static bool end_package(reader *r, const char *line, tl_error *err) {
    if (!give_up_waiting(r, err)) return false;
    const bool is_unexplained = tl_after(line, "FAIL") && !r->has_failure;
    if (is_unexplained && !end(r, "", TL_STATUS_FAILED, "the package failed", err)) return false;
    r->has_failure = false;
    r->named = NULL;
    return true;
}

static bool read_text(const tl_lines *lines, tl_benchmarks *all, tl_error *err) {
    reader r = {.all = all, .package = package_from(lines, 0)};
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = tl_unindented(lines->at[i]);
        if (tl_after(line, "pkg: ")) r.package = tl_after(line, "pkg: ");
        if (tl_after(line, "cpu: ")) tl_benchmarks_set_machine(all, tl_after(line, "cpu: "), NAN);
        tl_json_put_text(&all->hardware, "architecture", tl_after(line, "goarch: "));
        const bool is_last = package_ended_by(line);
        if (is_last) r.package = package_ended_by(line);
        if (!(is_last ? end_package(&r, line, err) : read_line(&r, line, err)))
            return tl_fail_within(err, "line %zu", i + 1);
        if (is_last) r.package = package_from(lines, i + 1);
    }
    return give_up_waiting(&r, err);
}

/* Adds each event's output to a list for its package, since packages' events may alternate. */
static bool sort_events(const tl_lines *lines, json_object *packages, tl_error *err) {
    for (size_t i = 0; i < lines->count; i++) {
        if (*tl_unindented(lines->at[i]) != '{') continue;
        json_object *event = json_tokener_parse(lines->at[i]);
        if (!event) return tl_fail_broken(err, "line %zu is not JSON", i + 1);
        json_object *outputs =
            tl_json_member_for(packages, tl_json_string(event, "Package"), json_object_new_array);
        json_object_array_add(outputs, json_object_new_string(tl_json_string(event, "Output")));
        json_object_put(event);
    }
    return true;
}

/* An event may hold part of a line, so this returns their text as a whole. The caller frees it. */
static char *join_outputs(json_object *packages) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    json_object_iter package;
    json_object_object_foreachC(packages, package) {
        for (size_t i = 0; i < tl_json_length(package.val); i++)
            fputs(json_object_get_string(tl_json_item(package.val, i)), out);
        fputc('\n', out);
    }
    if (fclose(out) == 0) return text;
    free(text);
    return NULL;
}

static bool read_events(const tl_lines *lines, tl_benchmarks *all, tl_error *err) {
    json_object *packages = json_object_new_object();
    const bool is_sorted = sort_events(lines, packages, err);
    char *text = is_sorted ? join_outputs(packages) : NULL;
    json_object_put(packages);
    if (!text) return is_sorted && tl_fail_memory(err);
    tl_lines printed;
    const bool is_split = tl_lines_split(text, &printed, err);
    free(text);
    if (!is_split) return false;
    const bool ok = read_text(&printed, all, err);
    tl_lines_free(&printed);
    return ok;
}

const tl_format tl_format_go = {
    .name = "Go",
    .workload = "go",
    .signs = {"goarch: *", "Benchmark*[ \t][0-9]*[0-9 \t][ \t]ns/op*", "--- FAIL: Benchmark*"},
    .read_lines = read_text};

const tl_format tl_format_go_json = {.name = "Go",
                                     .workload = "go",
                                     .signs = {"{*\"Action\":*\"output\"*"},
                                     .read_lines = read_events};
