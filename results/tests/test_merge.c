#include "results/store/merge.h"
#include "results/tests/support.h"

/* Merges the store or export at `path` in one transaction, as `import` does. */
static bool merge_file(tl_store *store, const char *path, tl_merged *merged, tl_error *err) {
    tl_merged counts = {0};
    tl_merger *merger = NULL;
    tl_run *run = NULL;
    bool ok = (tl_is_database(path) || tl_run_read_json(path, NULL, &run, err)) &&
              tl_merger_begin(store, &merger, err);
    if (ok && run)
        ok = tl_merger_add_run(merger, run, &counts, err) || tl_fail_within(err, "%s", path);
    else if (ok)
        ok = tl_merger_add_store(merger, path, NULL, &counts, err);
    ok = tl_merger_end(merger, ok, err);
    tl_run_free(run);
    if (merged) *merged = ok ? counts : (tl_merged){0};
    return ok;
}

SCRATCH_SUITE(merge);

static const char everything[] =
    "SELECT uuid, started, complete, label, name, position, case_name, status, params, median, low,"
    " high, limit_fraction, round, calls, hot, cold, hot_median FROM runs"
    " JOIN backends b ON b.run_id = runs.id JOIN results r ON backend_id = b.id"
    " LEFT JOIN rounds ON result_id = r.id WHERE label <> 'own' ORDER BY uuid, position, round";

static tl_merged merge(const char *into, const char *from) {
    tl_store *store;
    tl_merged merged;
    MUST(tl_store_open(into, TL_STORE_WRITE, &store, &error));
    MUST(merge_file(store, from, &merged, &error));
    tl_store_close(store);
    return merged;
}

static void add_run(const char *path, const char *label) {
    writer w = begin_run(path, label);
    add_result(&w, eigh_result("openblas", 3, 10, "f32"), 2e-3, 3);
    add_result(&w, eigh_result("cpu", 3, 10, "f32"), 1e-3, 7);
    finish_run(&w);
}

static void export_latest(const char *path, const char *out_path) {
    FILE *out = fopen(out_path, "w");
    cr_assert(out);
    MUST(tl_run_write_json(open_run(path, "latest"), out, &error));
    fclose(out);
}

static void add_gate(const char *path, int64_t base, int64_t head) {
    tl_store *store;
    tl_comparison *gate = tl_comparison_new();
    cr_assert(gate && tl_comparison_add(gate, "suite", AWKWARD, "cpu"));
    gate->base.run = base;
    gate->head.run = head;
    MUST(tl_store_open(path, TL_STORE_WRITE, &store, &error));
    MUST(tl_store_put_gate(store, gate, &error));
    tl_store_close(store);
    tl_comparison_free(gate);
}

Test(merge, a_store_arrives_whole_and_once) {
    add_run("a.db", "own");
    add_run("b.db", "base");
    add_run("b.db", "head");
    add_gate("b.db", 1, 2);
    size_t size;
    const char *before = read_file("b.db", &size);
    tl_merged merged = merge("a.db", "b.db");
    cr_assert(merged.added == 2 && merged.gates == 1 && merged.last_run == 3);
    merged = merge("a.db", "b.db");
    cr_assert(merged.added == 0 && merged.gates == 0 && merged.known == 2);
    cr_assert_eq(merge("a.db", "./a.db").known, 3);
    cr_assert_str_eq(query("a.db", everything), query("b.db", everything));
    cr_assert_str_eq(query("a.db", "SELECT run_id FROM gate_sides ORDER BY is_head"), "2\n3");
    cr_assert_str_eq(query("a.db", "SELECT * FROM gate_cases"),
                     query("b.db", "SELECT * FROM gate_cases"));
    cr_assert_arr_eq(read_file("b.db", NULL), before, size);
}

Test(merge, an_export_is_the_same_run) {
    add_run("b.db", AWKWARD);
    export_latest("b.db", "b.json");
    cr_assert_eq(merge("a.db", "b.json").added, 1);
    cr_assert_eq(merge("a.db", "b.db").known, 1);
    cr_assert_str_eq(query("a.db", everything), query("b.db", everything));
}

Test(merge, an_incomplete_run_gives_way_to_its_later_self_only) {
    writer w = begin_run("b.db", "slow");
    add_result(&w, eigh_result("cpu", 3, 10, "f32"), 1e-3, 2);
    export_latest("b.db", "early.json");
    cr_assert_eq(merge("a.db", "b.db").added, 1);
    cr_assert_eq(merge("a.db", "early.json").known, 1);
    add_result(&w, eigh_result("cpu", 4, 10, "f32"), 1e-3, 2);
    cr_assert_eq(merge("a.db", "b.db").replaced, 1);
    finish_run(&w);
    const tl_merged merged = merge("a.db", "b.db");
    cr_assert(merged.replaced == 1 && merged.last_run == 1);
    cr_assert_eq(merge("a.db", "early.json").known, 1);
    cr_assert_str_eq(query("a.db", everything), query("b.db", everything));
}

Test(merge, a_fault_in_the_last_run_leaves_out_the_first_too) {
    add_run("b.db", "good");
    add_run("b.db", "bad");
    query("b.db", "PRAGMA ignore_check_constraints = ON;"
                  "UPDATE results SET status = 'wrong' WHERE run_id = 2");
    tl_store *store;
    MUST(tl_store_open("a.db", TL_STORE_WRITE, &store, &error));
    REFUSED(merge_file(store, "b.db", NULL, &error), TL_E_INPUT, "b.db: it contradicts");
    REFUSED(merge_file(store, "absent.db", NULL, &error), TL_E_INPUT, "absent.db");
    tl_store_close(store);
    cr_assert_str_eq(query("a.db", "SELECT count(*) FROM runs"), "0");
}
