#include "support.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

SUITE_TESTS(cases);

Test(cases, identity_is_sorted_and_leaves_out_defaults) {
    expect_cases(
        "cases:\n"
        "- {workload: solve, n: 8, dtype: F32, vectors: yes, shift: 0.0, threads: 1}\n"
        "- {workload: solve, vectors: no, threads: 2, n: 3, batch: 4e3, shift: 1e-3}\n"
        "- {workload: solve, seed: 7, timeout: 1s}\n"
        "- {workload: solve, name: mine}\n",
        "solve solve/batch=4000/n=3/shift=0.001/threads=2/vectors=false solve/seed=7 mine");
}

Test(cases, matrix_overrides_case_overrides_defaults) {
    const tl_suite *s = load("defaults: {workload: solve, batch: 2, fruit: fig, timeout: 2m}\n"
                             "cases:\n"
                             "- {batch: 3, n: 1, threshold: 5%, matrix: {n: [4], rounds: 9}}\n"
                             "- {workload: zoo, timeout: 500ms}\n");
    cr_assert_eq(s->case_count, 2);
    cr_expect_str_eq(s->name, "s");
    cr_expect_str_eq(s->cases[0].identity, "solve/batch=3/n=4");
    cr_expect_str_eq(s->cases[1].identity, "zoo/fruit=fig");
    const tl_case_settings *a = &s->cases[0].settings, *b = &s->cases[1].settings;
    cr_expect(a->timeout == 120 && a->threshold == 0.05 && a->rounds == 9 && a->threads == 1);
    cr_expect(b->timeout == 0.5 && b->threshold == 0.03 && b->rounds == 0 && !b->has_seed);
    cr_expect(s->cases[0].cost.flops == 12 && s->cases[0].line == 3 && s->cases[1].line == 4);
}

Test(cases, a_file_is_opened_from_the_suite_folder_and_stored_as_written) {
    cr_assert_eq(mkdir("sub", 0700), 0);
    write_file("sub/a.npy", "", 0);
    const char yaml[] = "cases: [{workload: solve, input: a.npy}]";
    write_file("sub/t.yml", yaml, strlen(yaml));
    options.code_root = ".";
    tl_suite *s;
    tl_error err;
    cr_assert(tl_suite_load("sub/t.yml", &options, &s, &err), "%s", err.cause);
    cr_expect_str_eq(s->cases[0].identity, "solve/input=a.npy/n=5");
    expect_path(tl_attrs_text(s->cases[0].params, "input"), "/sub/a.npy");
    json_object *stored = tl_suite_case_stored_params(&s->cases[0]);
    cr_expect_str_eq(json_object_to_json_string_ext(stored, JSON_C_TO_STRING_PLAIN),
                     "{\"n\":5,\"batch\":1,\"dtype\":\"f32\",\"vectors\":true,\"shift\":0,"
                     "\"input\":\"a.npy\",\"threads\":1}");
    json_object_put(stored);
    tl_suite_free(s);
}

Test(cases, threads_option_merges_cases_that_become_equal) {
    options.threads = 4;
    expect_cases("cases: [{workload: solve, matrix: {threads: [1, 2], n: [3, 8]}}]",
                 "solve/n=3/threads=4 solve/threads=4");
    expect_refusal("cases: [{workload: solve}, {workload: solve}]", "duplicate case", "");
}

Test(cases, variables) {
    const char *yaml = "vars: {size: 3, tag: \"n${size}\", sizes: [1, 2]}\n"
                       "cases:\n"
                       "- workload: solve\n"
                       "  name: ${tag}-${k}-$${k}-$k\n"
                       "  n: ${size}\n"
                       "  matrix: {k: \"${sizes}\"}\n";
    expect_cases(yaml, "n3-1-${k}-$k n3-2-${k}-$k");
    const char *set[] = {"size=9", "sizes=5,6,7", "size=4", "siez=1"};
    options.set = set;
    options.set_count = 3;
    expect_cases(yaml, "n4-5-${k}-$k n4-6-${k}-$k n4-7-${k}-$k");
    options.set_count = 4;
    expect_refusal(yaml, "s.yaml: --set: unknown variable 'siez'", "'size'");
    options.ignore_undeclared = true;
    const tl_suite *s = load(yaml);
    cr_expect(tl_suite_declares(s, "size=1") && !tl_suite_declares(s, "siz=1"));
    cr_expect_eq(tl_attrs_int(s->cases[0].params, "n"), 4);
}

Test(cases, anchors_and_merge_keys) {
    expect_cases("x-a: &a {workload: solve, n: 1, batch: 2}\n"
                 ".b: &b {<<: *a, n: 2, dtype: f64}\n"
                 "x-group: &group [{<<: [*a, *b]}, {n: 7, <<: *b}]\n"
                 "cases: [*a, *b, *group]\n",
                 "solve/batch=2/n=1 solve/batch=2/dtype=f64/n=2 solve/batch=2/dtype=f64/n=1 "
                 "solve/batch=2/dtype=f64/n=7");
}

Test(cases, tolerances) {
    const tl_suite *s = load("cases: [{workload: solve, tolerance: 5},\n"
                             "        {workload: zoo, tolerance: {drift: 1e-3}}]");
    cr_expect_eq(tl_suite_case_tolerance(&s->cases[0], "residual", 50), 5);
    cr_expect(isinf(tl_suite_case_tolerance(&s->cases[0], "drift", INFINITY)));
    cr_expect_eq(tl_suite_case_tolerance(&s->cases[1], "residual", 50), 50);
    cr_expect_eq(tl_suite_case_tolerance(&s->cases[1], "drift", INFINITY), 1e-3);
}

Test(cases, windows_encodings) {
    const char yaml[] = "---\r\nname: w\r\ncases:\r\n  - workload: solve\r\n    n: 3\r\n...\r\n";
    char marked[128] = "\xEF\xBB\xBF";
    memcpy(marked + 3, yaml, sizeof yaml);
    expect_cases(marked, "solve/n=3");
    for (int big = 0; big < 2; big++) {
        char wide[256] = {0};
        memcpy(wide, big ? "\xFE\xFF" : "\xFF\xFE", 3);
        for (size_t i = 0; yaml[i]; i++) wide[2 + 2 * i + big] = yaml[i];
        tl_error err;
        const tl_suite *s = load_bytes(wide, 2 * sizeof yaml, &err);
        cr_assert(s, "%s", err.cause);
        cr_expect_str_eq(s->cases[0].identity, "solve/n=3");
    }
}

Test(cases, units) {
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"60s", 60}, {"2.5", 2.5}, {"250ms", 0.25}, {"5 min", 300}, {"1H30M", 5400}};
    static const char *const bad[] = {"", "s", "0", "-1s", "5 parsecs", "1h30", "inf", "1e999s"};
    tl_error err;
    double value;
    for (size_t i = 0; i < TL_COUNT(good); i++)
        cr_expect(tl_parse_duration(good[i].text, &value, &err) && value == good[i].seconds);
    for (size_t i = 0; i < TL_COUNT(bad); i++)
        cr_expect_not(tl_parse_duration(bad[i], &value, &err), "%s", bad[i]);
    cr_expect(tl_parse_percent("12.5 %", &value, &err) && value == 0.125);
    cr_expect_not(tl_parse_percent("0.5", &value, &err) || tl_parse_percent("-3%", &value, &err));
}
