#include "results/export/export.h"
#include "results/tests/support.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(store);

static void write_pair(const char *path, const char *label) {
    writer w = begin_run(path, label);
    add_result(&w, eigh_result("cpu", 10, 100, "f32"), 1e-4, 5);
    add_result(&w, eigh_result("openblas", 10, 100, "f32"), 4e-4, 5);
    finish_run(&w);
}

Test(store, loads_what_was_put) {
    write_pair("t.db", "first");
    const tl_run *run = open_run("t.db", "1");
    cr_assert(run->complete && run->dirty && run->seed == UINT64_MAX - 1);
    cr_assert_str_eq(run->label, "first");
    cr_assert(strlen(run->uuid) == 36 && run->uuid[14] == '4');
    cr_assert(run->backend_count == 2 && run->backends[1].baseline && run->result_count == 2);
    const tl_result *result = &run->results[0];
    cr_assert(json_object_equal(result->params, eigh_result("cpu", 10, 100, "f32").params));
    cr_assert_str_eq(result->backend, "cpu");
    cr_assert_str_eq(result->reason, "");
    cr_assert(result->round_count == 5 && result->rounds[4].index == 4 &&
              result->rounds[4].calls == 4);
    cr_assert(result->rounds[0].hot_count == 3 && result->rounds[0].hot[0] == 9 * 1e-4);
    NEAR(result->seconds.median, 1e-4);
    cr_assert(result->seconds.low <= 0.98e-4 && result->seconds.low > 0.97e-4);
    cr_assert(isnan(result->cold_seconds.median));
    NEAR(result->limit_fraction, 0.09); /* 9e5 operations at 1e11 a second outlast 8e4 bytes. */
    cr_assert_eq(count_files("."), 1);
}

Test(store, views_show_medians_intervals_and_samples) {
    write_pair("t.db", "first");
    cr_assert_str_eq(
        query("t.db", "SELECT backend, median, low < median AND median < high, "
                      "round(per_item * 1e6), round(speedup, 6), rounds FROM timings ORDER BY 1"),
        "cpu|0.0001|1|1.0|4.0|5\nopenblas|0.0004|1|4.0|1.0|5");
    cr_assert_str_eq(query("t.db", "SELECT count(*), min(cache) FROM samples"), "30|hot");
    cr_assert_str_eq(query("t.db", "SELECT name, max(value), tolerance FROM numerics"),
                     "residual|1.5|50");
    cr_assert_str_eq(query("t.db", "SELECT run, complete, ok, wrong FROM run_summary"), "1|1|2|0");
    cr_assert_str_eq(query("t.db", "SELECT printf('%llu', seed) FROM runs"),
                     "18446744073709551614");
}

Test(store, a_fault_in_a_later_round_takes_the_time_away_for_good) {
    const tl_status faults[] = {TL_STATUS_WRONG, TL_STATUS_FAILED};
    for (size_t i = 0; i < TL_COUNT(faults); i++) {
        writer w = begin_run("t.db", "");
        tl_result good = eigh_result("cpu", 3, 1, "f32"), bad = good;
        bad.status = faults[i];
        add_result(&w, good, 1e-3, 2);
        MUST(put_result(w.store, w.run, 0, &bad, NULL, &error));
        MUST(put_result(w.store, w.run, 0, &good,
                        &(tl_round){.index = 3, .hot = (double[]){1}, .hot_count = 1}, &error));
        finish_run(&w);
        const tl_result *result = open_run("t.db", "latest")->results;
        cr_assert(result->status == faults[i] && result->round_count == 0);
        cr_assert(isnan(result->seconds.median) && isnan(result->limit_fraction));
    }
    cr_assert_str_eq(query("t.db",
                           "SELECT (SELECT count(*) FROM timings), (SELECT count(*) FROM samples), "
                           "(SELECT count(*) FROM problems), (SELECT count(*) FROM rounds)"),
                     "0|0|2|4");
}

Test(store, emulated_and_unmeasured_results_have_no_limit) {
    writer w = begin_run("t.db", "");
    tl_result emulated = eigh_result("cpu", 3, 1, "f32"),
              unmeasured = eigh_result("openblas", 3, 1, "f32");
    emulated.emulated = true;
    unmeasured.bandwidth = 0;
    unmeasured.peak = NAN;
    add_result(&w, emulated, 1e-3, 1);
    add_result(&w, unmeasured, 1e-3, 1);
    finish_run(&w);
    cr_assert_str_eq(
        query("t.db", "SELECT limit_fraction, low, speedup, median FROM timings ORDER BY backend"),
        "|||0.001\n||1.0|0.001");
}

Test(store, a_refused_put_changes_nothing) {
    writer w = begin_run("t.db", "");
    tl_result result = eigh_result("cpu", 3, 1, "f32"),
              stranger = eigh_result("nobody", 3, 1, "f32");
    add_result(&w, result, 1e-3, 1);
    REFUSED(put_result(w.store, w.run, 1, &stranger, NULL, &error), TL_E_INPUT, "nobody");
    cr_assert_not(put_result(w.store, w.run, 0, &result, &(tl_round){.index = 0}, &error));
    REFUSED(tl_store_finish_run(w.store, 99, &error), TL_E_INPUT, "no run 99");
    finish_run(&w);
    cr_assert_str_eq(query("t.db", "SELECT median, rounds FROM timings"), "0.001|1");
}

Test(store, text_stays_text) {
    writer w = begin_run("t.db", AWKWARD);
    add_backend(&w, (tl_run_backend){.name = AWKWARD});
    add_result(&w, eigh_result(AWKWARD, 3, 1, "f32"), 0, 0);
    finish_run(&w);
    const tl_run *run = open_run("t.db", AWKWARD);
    cr_assert_str_eq(run->label,
                     "=<b>\"a\",'b'&`touch ran`@x_{y}^\\ %s;\n\033[2J" TL_REPLACEMENT_UTF8 "é");
    cr_assert_str_eq(run->results->backend, run->label);
}

Test(store, names_that_sqlite_treats_specially_are_files) {
    write_pair(":memory:", "");
    write_pair("file:x?mode=memory", "");
    cr_assert(access(":memory:", F_OK) == 0 && access("file:x?mode=memory", F_OK) == 0);
}

Test(store, finds_runs_by_every_kind_of_name) {
    const char *const labels[] = {"nightly", "nightly", "1", "2024"};
    for (size_t i = 0; i < TL_COUNT(labels); i++) {
        writer w = begin_run("t.db", labels[i]);
        finish_run(&w);
    }
    cr_assert_eq(open_run("t.db", "latest")->id, 4);
    cr_assert_eq(open_run("t.db", "nightly")->id, 2);
    cr_assert_eq(open_run("t.db", "1")->id, 1);
    cr_assert_eq(open_run("t.db", "2024")->id, 4);
    cr_assert_eq(open_run("t.db", open_run("t.db", "3")->uuid)->id, 3);
    tl_run *run;
    REFUSED(tl_run_open("t.db", "5", NULL, &run, &error), TL_E_INPUT, "latest run is 4");
    REFUSED(tl_run_open("t.db", "", NULL, &run, &error), TL_E_INPUT, "neither");
}

Test(store, reading_creates_nothing) {
    tl_run *run;
    REFUSED(tl_run_open("none.db", "latest", NULL, &run, &error), TL_E_INPUT,
            "no store at none.db");
    write_file("empty.db", "");
    REFUSED(tl_run_open("empty.db", "latest", NULL, &run, &error), TL_E_INPUT, "holds no runs");
    cr_assert(count_files(".") == 1 && !*read_file("empty.db", NULL));
    write_pair("empty.db", "");
}

Test(store, a_read_only_store_can_be_read_but_not_written) {
    cr_assert(mkdir("shelf", 0755) == 0);
    write_pair("shelf/t.db", "");
    cr_assert(chmod("shelf/t.db", 0444) == 0 && chmod("shelf", 0555) == 0 && chmod(".", 0755) == 0);
    const uid_t user = geteuid();
    if (user == 0 && seteuid(65534) != 0)
        cr_skip_test("root ignores permissions and cannot be left");
    tl_store *store;
    if (euidaccess(text_of("%s/shelf", getcwd((char[4096]){0}, 4096)), R_OK) == 0) {
        cr_expect_eq(open_run("shelf/t.db", "latest")->result_count, 2);
        REFUSED(tl_store_open("shelf/t.db", TL_STORE_WRITE, &store, &error), TL_E_IO, "read-only");
    } else {
        fprintf(stderr, "[SKIP] TMPDIR is closed to other users\n");
    }
    cr_assert(seteuid(user) == 0 && chmod("shelf", 0755) == 0);
}

static void check_refused_untouched(const char *path, tl_code code, const char *words) {
    size_t size, size_after;
    const char *before = read_file(path, &size);
    const size_t files = count_files(".");
    tl_store *store;
    REFUSED(tl_store_open(path, TL_STORE_READ, &store, &error), code, words);
    REFUSED(tl_store_open(path, TL_STORE_WRITE, &store, &error), code, words);
    const char *after = read_file(path, &size_after);
    cr_assert(size == size_after && !memcmp(before, after, size) && files == count_files("."));
}

Test(store, refuses_what_is_not_ours_untouched) {
    write_file("short", "x");
    check_refused_untouched("short", TL_E_INPUT, "not a Trueline store");
    write_file("long", text_of("%0500d", 0));
    check_refused_untouched("long", TL_E_INPUT, "not a Trueline store");
    query("other.db", "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE runs (x)");
    check_refused_untouched("other.db", TL_E_INPUT, "another program's");
    write_pair("newer.db", "");
    query("newer.db", "PRAGMA user_version = 1000");
    check_refused_untouched("newer.db", TL_E_VERSION, "version 1000");
    tl_store *store;
    REFUSED(tl_store_open(".", TL_STORE_WRITE, &store, &error), TL_E_INPUT, "a directory");
    cr_assert(mkfifo("pipe", 0600) == 0);
    REFUSED(tl_store_open("pipe", TL_STORE_READ, &store, &error), TL_E_INPUT, "pipe");
    REFUSED(tl_store_open("no/such.db", TL_STORE_WRITE, &store, &error), TL_E_IO, "no/such.db");
}

Test(store, a_truncated_store_is_reported) {
    write_pair("t.db", "");
    cr_assert(truncate("t.db", 9000) == 0);
    check_refused_untouched("t.db", TL_E_INPUT, "malformed");
}

static void take_unknown(json_object *object, const char *key) {
    json_object *value;
    cr_assert(json_object_object_get_ex(object, key, &value));
    cr_assert_not(json_object_get_boolean(value), "%s", key);
    json_object_object_del(object, key);
}

Test(store, version_1_opens_whole) {
    query("v1.db", text_of("BEGIN; %s COMMIT",
                           read_file(TL_SOURCE_DIR "/results/tests/store-v1.sql", NULL)));
    FILE *out = fopen("run.json", "w");
    MUST(tl_run_write_json(open_run("v1.db", "first"), out, &error));
    fclose(out);
    const char *expected = TL_SOURCE_DIR "/results/tests/export-v1.json";
    json_object *written = json_of(read_file("run.json", NULL));
    /* What version 1 did not have is unknown. */
    take_unknown(written, "commit_subject");
    take_unknown(written, "commit_date");
    take_unknown(written, "target");
    take_unknown(written, "node");
    take_unknown(written, "price");
    json_object *backends = tl_json_member(written, "backends");
    for (size_t i = 0; i < tl_json_length(backends); i++) {
        take_unknown(json_object_array_get_idx(backends, i), "is_gpu");
        take_unknown(json_object_array_get_idx(backends, i), "memory");
    }
    json_object *results = tl_json_member(written, "results");
    for (size_t i = 0; i < tl_json_length(results); i++) {
        json_object *result = json_object_array_get_idx(results, i);
        const char *const added[] = {"unqueued", "probe", "work", "precision", "held"};
        for (size_t k = 0; k < TL_COUNT(added); k++) take_unknown(result, added[k]);
        take_unknown(tl_json_member(result, "launched"), "median");
        json_object_object_del(result, "launched");
    }
    cr_assert(json_object_equal(written, json_of(read_file(expected, NULL))));
    cr_assert_eq(open_run("v1.db", expected)->results->rounds->calls, 16000000000);
    cr_assert_not(open_run("v1.db", "latest")->complete);
    write_pair("v1.db", "later");
    cr_assert_eq(open_run("v1.db", "later")->id, 3);
}
