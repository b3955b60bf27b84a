#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/tests/support.h"

#include "engine/base/random.h"
#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(export);

static const char *exported(bool (*write)(const tl_run *, FILE *, tl_error *), const tl_run *run,
                            const char *path) {
    FILE *out = fopen(path, "w");
    MUST(write(run, out, &error));
    fclose(out);
    return read_file(path, NULL);
}

static const tl_run *awkward_run(void) {
    writer w = begin_run("t.db", AWKWARD);
    tl_result result = eigh_result("cpu", 3, 8, "f32");
    json_object_object_add(result.params, "shift", json_object_new_int(-2));
    json_object_object_add(result.params, "\xc0\x80", json_object_new_string("-2+3"));
    json_object_object_add(result.numerics, "extra", json_object_new_double(INFINITY));
    add_result(&w, result, 1.0 / 3, 3);
    add_result(&w, eigh_result("openblas", 3, 8, "f32"), 1, 1);
    finish_run(&w);
    return open_run("t.db", "latest");
}

Test(export, json_is_strictly_valid_and_loads_back_whole) {
    const char *text = exported(tl_run_write_json, awkward_run(), "a.json");
    json_tokener *strict = json_tokener_new();
    /* A json-c whose strict mode refuses all but ASCII cannot judge in that mode. */
    json_tokener_set_flags(strict, JSON_TOKENER_STRICT);
    const bool takes_unicode = json_object_put(json_tokener_parse_ex(strict, "[\"\xc3\xa9\"]", 6));
    json_tokener_reset(strict);
    json_tokener_set_flags(strict,
                           (takes_unicode ? JSON_TOKENER_STRICT : 0) | JSON_TOKENER_VALIDATE_UTF8);
    cr_assert(json_object_put(json_tokener_parse_ex(strict, text, (int)strlen(text))));
    json_tokener_free(strict);
    LACKS(text, "NaN");
    LACKS(text, "Inf");
    LACKS(text, "\033");
    HAS(text, "\"extra\": null");
    const tl_run *again = open_run("none.db", "a.json");
    cr_assert_eq(again->results->rounds->hot[1], 1.0 / 3);
    cr_assert_str_eq(exported(tl_run_write_json, again, "b.json"), text);
    write_file("c.json", text_of("\xef\xbb\xbf%s\r\n", text));
    cr_assert_str_eq(open_run("t.db", "c.json")->uuid, again->uuid);
    cr_assert_neq(access("none.db", F_OK), 0);
}

Test(export, csv_quotes_text_and_disarms_formulas) {
    const char *text = exported(tl_run_write_csv, awkward_run(), "a.csv");
    cr_assert_eq(count_of(text, "\r\n"), 3);
    HAS(text, ",\"'=<b>\"\"a\"\",'b'&");
    HAS(text, ",params.threads,params.shift,params." TL_REPLACEMENT_UTF8 TL_REPLACEMENT_UTF8
              ",numerics.orthogonality,numerics.residual,numerics.extra\r\n");
    HAS(text, ",1,-2,'-2+3,0.5,1.5,\r\n");
    HAS(text, ",openblas,some_kernel,ok,,,,false,1,,,,,,1,1,1,");
    size_t commas[3] = {0}, row = 0;
    bool quoted = false;
    for (const char *at = text; *at && row < 3; at++) {
        quoted ^= *at == '"';
        commas[row] += !quoted && *at == ',';
        row += !quoted && *at == '\n';
    }
    cr_assert(commas[0] == commas[1] && commas[0] == commas[2]);
}

Test(export, a_failed_write_is_reported) {
    const tl_run *run = awkward_run();
    FILE *full = fopen("/dev/full", "w");
    if (!full) cr_skip_test("there is no /dev/full");
    REFUSED(tl_run_write_json(run, full, &error), TL_E_IO, "No space");
    REFUSED(tl_run_write_csv(run, full, &error), TL_E_IO, "No space");
    fclose(full);
}

#define HEAD                                                                                       \
    "{\"format\": \"trueline-run\", \"format_version\": 1, \"backends\": [{\"name\": \"cpu\"}], "

Test(export, broken_files_are_refused_with_the_place) {
    static const char *const files[][2] = {
        {"", "empty"},
        {HEAD, "cut short"},
        {"{\n\n]", "line 3"},
        {"{}\n{}", "line 2"},
        {"[1]", "not an exported run"},
        {HEAD "\"results\": 1}", "'results'"},
        {HEAD "\"results\": [null]}", "results[0]"},
        {HEAD "\"label\": 7, \"results\": []}", "'label'"},
        {HEAD "\"results\": [{\"backend\": \"cpu\", \"status\": \"fine\"}]}", "'fine'"},
        {HEAD "\"results\": [{\"backend\": \"gpu\", \"status\": \"ok\"}]}", "'gpu'"},
        {HEAD "\"results\": [{\"backend\": \"cpu\", \"status\": \"ok\", \"seconds\": 1}]}",
         "'seconds'"},
        {HEAD "\"results\": [{\"status\": \"ok\", \"rounds\": [{\"hot\": 1}]}]}",
         "results[0]: rounds[0]: 'hot'"},
    };
    tl_run *run;
    for (size_t i = 0; i < TL_COUNT(files); i++) {
        write_file("a.json", files[i][0]);
        REFUSED(tl_run_open("none.db", "a.json", NULL, &run, &error), TL_E_INPUT, files[i][1]);
        cr_assert(!run && strstr(error.cause, "a.json") && *error.remedy);
    }
    write_file("a.json", "{\"format\": \"trueline-run\", \"format_version\": 2}");
    REFUSED(tl_run_read_json("a.json", NULL, &run, &error), TL_E_VERSION, "newer");
    cr_assert(truncate("a.json", (512 << 20) + 1) == 0);
    REFUSED(tl_run_read_json("a.json", NULL, &run, &error), TL_E_INPUT, "512 MiB");
}

Test(export, a_file_cannot_give_a_wrong_result_a_time) {
    write_file("a.json", HEAD "\"results\": [{\"backend\": \"cpu\", \"status\": \"wrong\", "
                              "\"seconds\": {\"median\": 1}}]}");
    cr_assert(isnan(open_run("none.db", "a.json")->results->seconds.median));
}

/* The boundaries in table 3-7 of the Unicode standard. */
Test(export, only_well_formed_utf8_is_kept) {
    static const char *const good[] = {"\xc2\x80", "\xe0\xa0\x80", "\xed\x9f\xbf",
                                       "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"};
    static const char *const bad[] = {"\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",
                                      "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
                                      "\xe2\x82"};
    for (size_t i = 0; i < TL_COUNT(good); i++) {
        char *copy = tl_utf8_copy(good[i]);
        cr_assert_str_eq(copy, good[i]);
        free(copy);
    }
    for (size_t i = 0; i < TL_COUNT(bad); i++) {
        char *copy = tl_utf8_copy(bad[i]);
        cr_assert_eq(count_of(copy, TL_REPLACEMENT_UTF8), strlen(bad[i]));
        free(copy);
    }
}

Test(export, numbers_read_back_exactly) {
    tl_random random = {3};
    for (int i = 0; i < 5000; i++) {
        const double value =
            ldexp(tl_random_unit(&random), (int)tl_random_below(&random, 2000) - 1000);
        char text[32];
        tl_number_text(value, text);
        cr_assert_eq(strtod(text, NULL), value);
    }
}

/* One result for each letter: ok, wrong, known fault, failed, failed where a fault is known,
 * skipped. */
static int status_of(const char *letters) {
    tl_result results[4];
    size_t count = 0;
    for (; *letters; letters++)
        results[count++] = (tl_result){.known_wrong = strchr("kF", *letters) ? "known" : "",
                                       .status = strchr("wk", *letters)   ? TL_STATUS_WRONG
                                                 : strchr("fF", *letters) ? TL_STATUS_FAILED
                                                 : *letters == 's'        ? TL_STATUS_SKIPPED
                                                                          : TL_STATUS_OK};
    return tl_run_exit_status(&(tl_run){.results = results, .result_count = count});
}

Test(export, the_lowest_non_zero_exit_status_wins) {
    cr_assert(status_of("os") == 0 && status_of("k") == 0);
    cr_assert(status_of("ow") == 1 && status_of("fw") == 1);
    cr_assert(status_of("of") == 3 && status_of("oF") == 3 && status_of("ss") == 3 &&
              status_of("") == 3);
}

Test(export, numbers_are_read_as_strtod_reads_them) {
    tl_random random = {8};
    for (int i = 0; i < 100000; i++) {
        char text[40];
        const double value = tl_random_unit(&random) * pow(10, i % 13 - 4);
        snprintf(text, sizeof text, "%.*g}", 1 + i % 19, i % 50 ? value : -value);
        if (tl_number_read(text) != strtod(text, NULL)) cr_assert_fail("%s", text);
    }
    cr_assert(tl_number_read("9007199254740993.0") == 0x1p53 && isnan(tl_number_read("null}")));
}
