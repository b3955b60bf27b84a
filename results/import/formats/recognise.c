/* Recognising a file. One that is known but is not read is refused by its tool's name. */
#include "results/import/formats/formats.h"

#define AS_CSV "turn it into a CSV with the columns name, value and unit"

/* These have the member `key`: in the first entry of `list` or, without a list, at the top. */
static const struct {
    const char *list, *key, *what, *remedy;
} KNOWN_JSON[] = {
    {"benchmarks", "runs", "pyperf's JSON", AS_CSV},
    {"results", "median(elapsed)", "nanobench's JSON", AS_CSV},
    {"jobs", "jobname", "fio's JSON", AS_CSV},
    {"", "unit", "github-action-benchmark's JSON", AS_CSV},
    {NULL, "root_group", "k6's summary", AS_CSV},
    {NULL, "test-run", "Catch2's JSON, which has no times", "run it with --reporter xml"},
    {NULL, "testResults", "a test report of vitest or Jest", "use vitest bench --outputJson FILE"},
    {NULL, "median_abs_dev", "criterion's estimates, without a name", "import target/criterion"},
    {NULL, "full_id", "criterion's description of a benchmark", "import target/criterion"},
    {NULL, "num_cpu", "asv's description of a machine", "import asv's results folder"},
};

/* These have a line that matches `sign`. */
static const struct {
    const char *sign, *what, *remedy;
} KNOWN_TEXT[] = {
    {"# JMH version: *", "JMH's console output", "run it with -rf json"},
    {"Benchmark  *Mode  *Score *Units", "JMH's console output", "run it with -rf json"},
    {"\"Benchmark\",\"Mode\",\"Threads\",\"Samples\",*", "JMH's CSV", "run it with -rf json"},
    {"BenchmarkDotNet[ =]v[0-9]*", "BenchmarkDotNet's summary", "run it with --exporters json"},
    {"Method[,;]Job[,;]AnalyzeLaunchVariance*", "BenchmarkDotNet's CSV",
     "run it with --exporters json"},
    {"Benchmark  *Time  *CPU  *Iterations*", "Google Benchmark's console output",
     "run it with --benchmark_format=json"},
    {"Name (time in *s) *Min *", "pytest-benchmark's table", "run it with --benchmark-json=FILE"},
    {"Time (mean * *):*", "hyperfine's console output", "run it with --export-json FILE"},
    {"* Running * total benchmarks (*", "asv's console output", "import asv's results folder"},
    {"\"param_names\": *", "asv's list of benchmarks", "import asv's results folder"},
    {"name  *hz  *min  *max  *mean *", "vitest's table", "use vitest bench --outputJson FILE"},
    {"* sec/op *vs base*", "benchstat's table", "import what go test printed"},
    {"{ \"type\": \"suite\", *", "libtest's JSON", "run it without --format json"},
    {"{\"reason\":\"benchmark-complete\"*", "cargo-criterion's JSON", "use cargo bench"},
    {"* fastest *slowest *median *mean *", "Divan's table", AS_CSV},
    {"Instructions:  *[0-9]*", "the output of Iai or Gungraun", AS_CSV},
    {"* x * ops/sec *runs sampled)", "Benchmark.js's output", AS_CSV},
    {"| *ns/op | *op/s | *err% |*", "nanobench's table", AS_CSV},
    {"user  *system  *total  *real", "the output of Ruby's Benchmark", AS_CSV},
    {"<testsuite*", "JUnit's XML", "import the benchmark tool's own results"},
};

static bool has_key(json_object *root, const char *list, const char *key) {
    json_object *owner = list ? tl_json_item(tl_json_at(root, list, json_type_array), 0) : root;
    return json_object_object_get_ex(owner, key, NULL);
}

bool tl_format_fits(const tl_format *format, json_object *root) {
    if (format->list) return has_key(root, format->list, format->key);
    return format->fits && format->fits(root);
}

static bool refuse(const char *what, const char *remedy, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, remedy, "Trueline does not read %s", what);
}

bool tl_refuse_known_json(json_object *root, tl_error *err) {
    for (size_t i = 0; i < TL_COUNT(KNOWN_JSON); i++)
        if (has_key(root, KNOWN_JSON[i].list, KNOWN_JSON[i].key))
            return refuse(KNOWN_JSON[i].what, KNOWN_JSON[i].remedy, err);
    return true;
}

bool tl_refuse_known_text(const tl_lines *lines, tl_error *err) {
    for (size_t i = 0; i < TL_COUNT(KNOWN_TEXT); i++)
        if (tl_lines_find(lines, KNOWN_TEXT[i].sign) < lines->count)
            return refuse(KNOWN_TEXT[i].what, KNOWN_TEXT[i].remedy, err);
    return true;
}
