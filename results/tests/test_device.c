/* Like against like, and what results say of their device. */
#include "results/records/device.h"
#include "results/records/figures.h"
#include "results/store/merge.h"
#include "results/tests/support.h"

SCRATCH_SUITE(device);

static void put_timed(writer *w, const char *backend, double seconds, const char *metrics) {
    tl_result result = eigh_result(backend, 8, 1, "f32");
    const tl_round round = {
        .calls = 1, .hot = &seconds, .hot_count = 1, .metrics = json_of(metrics)};
    result.held = strstr(metrics, TL_METRIC_LAUNCHED_SECONDS);
    MUST(put_result(w->store, w->run, w->next++, &result, &round, &error));
}

Test(device, a_held_time_is_never_set_against_one_with_launches) {
    writer w = begin_run("a.db", "first");
    put_timed(&w, "cpu", 2, "{\"launched_seconds\": 8}");
    put_timed(&w, "openblas", 4, "{}");
    finish_run(&w);
    const tl_run *run = open_run("a.db", "first");
    const tl_result *held = &run->results[0], *plain = &run->results[1];
    NEAR(held->seconds.median, 2);
    NEAR(tl_speedup(held, plain).median, 0.5);
    NEAR(tl_speedup(plain, held).median, 2);
    tl_result also_held = *plain;
    also_held.held = true;
    NEAR(tl_speedup(held, &also_held).median, 2);
    cr_assert_str_eq(query("a.db", "SELECT speedup FROM timings WHERE held"), "0.5");

    tl_store *other;
    tl_merger *merger;
    MUST(tl_store_open("b.db", TL_STORE_WRITE, &other, &error));
    MUST(tl_merger_begin(other, &merger, &error));
    MUST(tl_merger_end(merger, tl_merger_add_run(merger, run, &(tl_merged){0}, &error), &error));
    tl_store_close(other);
    NEAR(open_run("b.db", "first")->results->launched.median, 8);
}

Test(device, a_caution_needs_half_of_the_rounds) {
    tl_round rounds[] = {{.metrics = json_of("{\"busy\": 1, \"handicap\": \"slow\"}")},
                         {.metrics = json_of("{\"busy\": 0, \"handicap\": \"slow\"}")},
                         {.metrics = json_of("{\"busy\": 0, \"throttled\": \"\"}")}};
    tl_result result = {.rounds = rounds, .round_count = 3};
    cr_assert_eq(tl_result_cautions(&result), TL_CAUTION_HANDICAP);
    result.round_count = 2;
    cr_assert_eq(tl_result_cautions(&result), TL_CAUTION_HANDICAP | TL_CAUTION_BUSY);
}

static tl_result probe(const char *kind, double set_bytes, int threads, double seconds) {
    return (tl_result){.workload = "probe",
                       .params =
                           json_of(text_of("{\"kind\": \"%s\", \"size\": %.0f, \"threads\": %d}",
                                           kind, set_bytes / 4, threads)),
                       .bytes = 1e9,
                       .items = 1e6,
                       .seconds = {seconds, seconds, seconds}};
}

static tl_device_facts facts_of(const tl_run_backend *backend, const tl_result *results,
                                size_t count) {
    const tl_run run = {.hardware =
                            json_of("{\"cores\": 8, \"memory_gib\": 2, \"l1d_bytes\": 32768,"
                                    "\"l2_bytes\": 1048576, \"l3_bytes\": 33554432}")};
    tl_device_facts facts = tl_device_facts_none();
    for (size_t i = 0; i < count; i++) tl_device_facts_add(&facts, &run, backend, &results[i]);
    return facts;
}

Test(device, a_cpus_levels_follow_its_caches_and_its_rates_their_threads) {
    tl_result results[] = {probe("read", 0x1p14, 1, 0.005), probe("read", 0x1p20, 1, 1e-6),
                           probe("read", 0x1p30, 1, 0.05),  probe("read", 0x1p30, 4, 1e-6),
                           probe("read", 0x1p30, 8, 0.02),  probe("copy", 0x1p30, 8, 0.01),
                           probe("chase", 0x1p22, 1, 0.01), probe("copy", 0x1p30, 8, 1e-6)};
    results[4].precision = "bf16";
    results[4].peak = 3e12;
    results[6].rounds = &(tl_round){.hot = (double[]){0.01, 0.008, 0.1}, .hot_count = 3};
    results[6].round_count = 1;
    results[7].status = TL_STATUS_WRONG;
    const tl_device_facts facts = facts_of(&(tl_run_backend){0}, results, TL_COUNT(results));
    NEAR(facts.levels[TL_LEVEL_L1].bandwidth.one_core, 2e11);
    cr_assert(isnan(facts.levels[TL_LEVEL_L2].bandwidth.one_core), "a set as large as the cache");
    NEAR(facts.levels[TL_LEVEL_L3].latency, 8e-9);
    NEAR(facts.levels[TL_LEVEL_MEMORY].bandwidth.whole, 5e10);
    NEAR(facts.bandwidth.whole, 1e11);
    NEAR(facts.bandwidth.one_core, 2e10);
    NEAR(facts.peaks[TL_PRECISION_BF16].whole, 3e12);
    cr_assert(isnan(facts.peaks[TL_PRECISION_F32].whole) && isnan(facts.price));
    cr_assert(facts.threads == 8 && facts.memory_bytes == 0x1p31);
}

Test(device, a_gpu_has_transfers_and_a_sustained_rate_with_launches) {
    tl_result results[] = {probe("to_device", 1e9, 1, 0.04), probe("to_host", 1e9, 1, 0.05),
                           probe("launch", 4, 1, 6e-6), probe("read", 0x1p30, 1, 1e-3)};
    tl_round round = {.metrics = json_of("{\"sustained_seconds\": 2.5e-3, \"watts\": 600}")};
    results[3].held = true;
    results[3].launched.median = 2e-3;
    results[3].rounds = &round;
    results[3].round_count = 1;
    const tl_run_backend gpu = {.is_gpu = true, .memory = 8e10};
    const tl_device_facts facts = facts_of(&gpu, results, TL_COUNT(results));
    NEAR(facts.to_device, 2.5e10);
    NEAR(facts.to_host, 2e10);
    NEAR(facts.launch_seconds, 6e-6);
    NEAR(facts.bandwidth.whole, 1e12);
    NEAR(facts.sustained_share, 0.8);
    cr_assert(facts.watts == 600 && facts.memory_bytes == 8e10 && isnan(facts.bandwidth.one_core));
}
