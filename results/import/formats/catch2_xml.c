/* What Catch2 2 and 3 write with --reporter xml. Its times are in nanoseconds. */
#include "results/import/formats/formats.h"
#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LEVELS = 32 };

typedef struct reader {
    XML_Parser parser;
    tl_benchmarks *all;
    tl_error *err;
    bool has_failed, has_ended;
    const char *program;
    const char *paths[MOST_LEVELS]; /* The test case's name, and each open section's after it. */
    size_t levels;
    size_t first_of_test; /* Its position in `all`. */
    bool is_in_benchmark;
    double mean, deviation, samples;
} reader;

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0) return attributes[1];
    return "";
}

static double number(const char **attributes, const char *name) {
    const char *text = attribute(attributes, name);
    char *end;
    const double value = strtod(text, &end);
    return *text && !*end ? value : NAN;
}

static bool is(const char *element, const char *name) { return strcmp(element, name) == 0; }

static bool is_level(const char *element) {
    return is(element, "TestCase") || is(element, "Section") || is(element, "BenchmarkResults");
}

static bool is_root(const char *element) {
    return is(element, "Catch2TestRun") || is(element, "Catch");
}

static bool enter(reader *r, const char *name) {
    if (r->levels == MOST_LEVELS) return tl_fail_broken(r->err, "its sections nest too deeply");
    const char **path = &r->paths[r->levels];
    if (r->levels)
        tl_text_set(path, "%s/%s", path[-1], tl_unindented(name));
    else
        tl_text_set(path, "%s", name);
    r->levels++;
    return *path || tl_fail_memory(r->err);
}

static bool begin_benchmark(reader *r, const char **attributes) {
    const char *name = r->paths[r->levels - 1];
    tl_benchmark *benchmark = tl_benchmarks_add(r->all, name, name, r->err);
    if (!benchmark) return false;
    tl_json_put_text(&benchmark->params, TL_TEST_PARAM, r->paths[0]);
    tl_json_put_text(&benchmark->params, TL_PROGRAM_PARAM, r->program);
    const int64_t calls = strtoll(attribute(attributes, "iterations"), NULL, 10);
    if (calls > 0) benchmark->calls = calls;
    r->is_in_benchmark = true;
    r->samples = number(attributes, "samples");
    r->mean = NAN;
    r->deviation = NAN;
    return true;
}

static bool begin(reader *r, const char *element, const char **attributes) {
    tl_benchmarks *all = r->all;
    if (is_root(element)) tl_text_set(&r->program, "%s", attribute(attributes, "name"));
    if (is(element, "TestCase")) r->first_of_test = all->count;
    if (is_level(element) && !enter(r, attribute(attributes, "name"))) return false;
    if (is(element, "BenchmarkResults")) return begin_benchmark(r, attributes);
    if (is(element, "mean")) r->mean = 1e-9 * number(attributes, "value");
    if (is(element, "standardDeviation")) r->deviation = 1e-9 * number(attributes, "value");
    if (is(element, "failed") && r->is_in_benchmark)
        tl_benchmark_end(&all->at[all->count - 1], TL_STATUS_FAILED,
                         attribute(attributes, "message"));
    if (is(element, "OverallResult") && is(attribute(attributes, "success"), "false"))
        for (size_t i = r->first_of_test; i < all->count; i++)
            if (!all->at[i].status)
                tl_benchmark_end(&all->at[i], TL_STATUS_FAILED, "its test case failed");
    return true;
}

static bool end(reader *r, const char *element) {
    if (is_level(element)) r->levels--;
    if (is_root(element)) r->has_ended = true;
    if (!is(element, "BenchmarkResults")) return true;
    r->is_in_benchmark = false;
    tl_benchmark *benchmark = &r->all->at[r->all->count - 1];
    return benchmark->status ||
           tl_benchmark_set_summary(benchmark, "mean", r->mean, r->deviation, r->samples, r->err);
}

static void on_begin(void *context, const char *element, const char **attributes) {
    reader *r = context;
    r->has_failed = r->has_failed || !begin(r, element, attributes);
}

static void on_end(void *context, const char *element) {
    reader *r = context;
    r->has_failed = r->has_failed || !end(r, element);
}

/* The program may have printed other lines before and after. */
static bool parse(reader *r, const tl_lines *lines) {
    for (size_t i = tl_lines_find(lines, "<Catch*"); i < lines->count && !r->has_ended; i++) {
        const bool is_xml = XML_Parse(r->parser, lines->at[i], (int)strlen(lines->at[i]), false) &&
                            XML_Parse(r->parser, "\n", 1, false);
        if (r->has_failed) return tl_fail_within(r->err, "line %zu", i + 1);
        if (!is_xml)
            return tl_fail_broken(r->err, "line %zu is not XML: %s", i + 1,
                                  XML_ErrorString(XML_GetErrorCode(r->parser)));
    }
    /* The parser may have put off its work on the last lines. */
    if (!r->has_ended) XML_Parse(r->parser, "", 0, true);
    return !r->has_failed && (r->has_ended || tl_fail_broken(r->err, "the XML is cut short"));
}

static bool read_text(const tl_lines *lines, tl_benchmarks *all, tl_error *err) {
    reader r = {.parser = XML_ParserCreate("UTF-8"), .all = all, .err = err};
    if (!r.parser) return tl_fail_memory(err);
    XML_SetUserData(r.parser, &r);
    XML_SetElementHandler(r.parser, on_begin, on_end);
    const bool ok = parse(&r, lines);
    XML_ParserFree(r.parser);
    for (size_t i = 0; i < MOST_LEVELS; i++) free((char *)r.paths[i]);
    free((char *)r.program);
    return ok;
}

const tl_format tl_format_catch2_xml = {.name = "Catch2",
                                        .workload = "catch2",
                                        .signs = {"<Catch2TestRun *", "<Catch name=*"},
                                        .read_lines = read_text};
