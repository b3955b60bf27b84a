#include "results/import/meaning.h"
#include "results/tests/support.h"

static void expect_all(const char *const *names, tl_better better, bool restates_time) {
    for (; *names; names++) {
        const tl_meaning meaning = tl_meaning_of(*names, NULL);
        cr_expect(meaning.better == better && meaning.restates_time == restates_time, "%s: %s, %d",
                  *names, tl_better_name(meaning.better), meaning.restates_time);
    }
}

Test(meaning, costs_and_faults_should_fall) {
    expect_all((const char *[]){"counter.allocs_per_iter",
                                "counter.max_bytes_used",
                                "counter.allocs",
                                "counter.bytes",
                                "counter.allocated_bytes_per_iter",
                                "counter.peak_resident_bytes",
                                "counter.cache_misses",
                                "PeakMemory",
                                "size (bytes)",
                                "allocations",
                                "sort/allocs",
                                "allocs/op",
                                "B/op",
                                "binary_size",
                                "heap (MiB)",
                                "parse (ms)",
                                "latency_p99",
                                "Error Rate",
                                "cache miss ratio",
                                "accuracy_loss",
                                "errors/s",
                                "val_loss",
                                "time_to_accuracy",
                                "fid_score",
                                "Brier score",
                                "instructions",
                                "score (ms)",
                                NULL},
               TL_BETTER_LOWER, false);
}

Test(meaning, scores_should_rise) {
    expect_all((const char *[]){"accuracy", "Accuracy (%)", "top1_accuracy", "accuracy_top5",
                                "val_acc", "hit rate", "counter.cacheHits", "F1", "PSNR (dB)",
                                "score", NULL},
               TL_BETTER_HIGHER, false);
}

Test(meaning, rates_and_processor_time_restate_the_time) {
    expect_all((const char *[]){"counter.bytes_per_second", "counter.items_per_second",
                                "counter.GFLOPS", "get (ops/s)", "instructions_per_cycle",
                                "Throughput", "nv/cold/bw/item_rate", NULL},
               TL_BETTER_HIGHER, true);
    expect_all((const char *[]){TL_CPU_SECONDS, "counter.CYCLES", "counter.CYCLES/ BYTE", NULL},
               TL_BETTER_LOWER, true);
}

Test(meaning, nothing_else_is_guessed) {
    expect_all((const char *[]){"", "(", "/", "a", "value", "size", "batch_size", "counter.n",
                                "counter.skipped", "counter.bytes_processed", "free (MB)", "ratio",
                                "hit_test", "cpu utilization (%)", "counter.total_allocated_bytes",
                                "summary.seconds", "nv/cold/time/gpu/max", "nv/gmem/reads/Bytes",
                                NULL},
               TL_BETTER_UNKNOWN, false);
}

Test(meaning, a_unit_may_come_apart_from_the_name) {
    cr_expect_eq(tl_meaning_of("parse", "MB/s").better, TL_BETTER_HIGHER);
    cr_expect_eq(tl_meaning_of("parse", "KiB").better, TL_BETTER_LOWER);
    cr_expect_eq(tl_meaning_of("parse", "allocs/op").better, TL_BETTER_LOWER);
    cr_expect_eq(tl_meaning_of("accuracy", "%").better, TL_BETTER_HIGHER);
    cr_expect_str_eq(tl_meaning_of("counter.allocs", NULL).name, "allocs");
}
