/* From benchmarks to a run. */
#include "results/import/benchmarks.h"
#include "results/stats/stats.h"
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_present(const tl_benchmark *benchmark) {
    return benchmark->status != TL_STATUS_OK || benchmark->count || !isnan(benchmark->summary);
}

static void hash_text(XXH3_state_t *state, const char *text) {
    XXH3_128bits_update(state, text ? text : "", (text ? strlen(text) : 0) + 1);
}

/* Stores know imported runs by this, so what goes into it never changes. */
static void make_uuid(const tl_benchmarks *all, const tl_run *run, double repeat,
                      char uuid[static 37]) {
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    const char *const texts[] = {all->workload, run->commit, run->machine, run->label,
                                 run->started};
    for (size_t i = 0; i < TL_COUNT(texts); i++) hash_text(&state, texts[i]);
    XXH3_128bits_update(&state, &repeat, sizeof repeat);
    for (const tl_benchmark *b = all->at; b < all->at + all->count; b++) {
        if (!is_present(b)) continue;
        hash_text(&state, b->name);
        hash_text(&state, tl_status_name(b->status));
        hash_text(&state, tl_json_string(b->params, "better"));
        XXH3_128bits_update(&state, b->count ? b->samples : &b->summary,
                            (b->count ? b->count : 1) * sizeof(double));
    }
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
    hash.digest[6] = (hash.digest[6] & 0x0f) | 0x80; /* Version 8: made in a way of one's own. */
    hash.digest[8] = (hash.digest[8] & 0x3f) | 0x80;
    for (int i = 0; i < 16; i++)
        uuid += sprintf(uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", hash.digest[i]);
}

static bool typical_value(const tl_benchmark *benchmark, double *value) {
    *value = benchmark->count ? benchmark->samples[0] : benchmark->summary;
    if (benchmark->count < 2) return true;
    double *copy = calloc(benchmark->count, sizeof *copy);
    if (!copy) return false;
    memcpy(copy, benchmark->samples, benchmark->count * sizeof *copy);
    *value = tl_median(copy, benchmark->count);
    free(copy);
    return true;
}

static void make_metric(const tl_benchmark *benchmark, double value, tl_result *result) {
    result->workload = TL_METRIC_WORKLOAD;
    tl_json_put_real(&result->numerics, "value", value);
    if (benchmark->metric) return;
    json_object_put(result->params);
    result->params = NULL;
    tl_json_put_text(&result->params, "unit", "s");
    tl_json_put_text(&result->params, "better", "lower");
}

static bool make_rounds(const tl_benchmark *benchmark, tl_result *result) {
    const size_t count = benchmark->fresh && benchmark->count ? benchmark->count : 1;
    if (!(result->rounds = calloc(count, sizeof *result->rounds))) return false;
    result->round_count = count;
    for (size_t i = 0; i < count; i++)
        result->rounds[i] = (tl_round){.index = (int)i,
                                       .calls = benchmark->calls,
                                       .hot = benchmark->count ? benchmark->samples + i : NULL,
                                       .hot_count = benchmark->count / count,
                                       .metrics = json_object_get(benchmark->metrics)};
    if (benchmark->count) return true;
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_SECONDS, benchmark->summary);
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_SPREAD, benchmark->spread);
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_COUNT, benchmark->summarised);
    return true;
}

static bool make_result(const char *workload, const tl_benchmark *benchmark, tl_result *result) {
    *result = (tl_result){.suite = TL_IMPORT_SUITE,
                          .case_name = benchmark->name,
                          .workload = workload,
                          .params = json_object_get(benchmark->params),
                          .backend = TL_NO_BACKEND,
                          .status = benchmark->status,
                          .reason = benchmark->reason,
                          .note = benchmark->note,
                          .bytes = NAN,
                          .flops = NAN,
                          .bandwidth = NAN,
                          .peak = NAN};
    if (benchmark->status != TL_STATUS_OK) return true;
    double value;
    if (!typical_value(benchmark, &value)) return false;
    if (!benchmark->metric && value > 0) return make_rounds(benchmark, result);
    make_metric(benchmark, value, result);
    return true;
}

static void release(tl_result *result) {
    for (size_t i = 0; i < result->round_count; i++) json_object_put(result->rounds[i].metrics);
    free(result->rounds);
    json_object_put(result->params);
    json_object_put(result->numerics);
}

static const char *first_of(const char *one, const char *other) {
    return one ? one : other ? other : "";
}

bool tl_benchmarks_deliver(const tl_benchmarks *all, const tl_import *import, json_object *seen,
                           tl_error *err) {
    char uuid[37];
    /* A CSV's rows keep their own commits. */
    const char *commit =
        seen ? first_of(all->commit, import->commit) : first_of(import->commit, all->commit);
    tl_run run = {.uuid = uuid,
                  .started = all->started,
                  .complete = true,
                  .kind = TL_IMPORT_KIND,
                  .label = first_of(import->label, NULL),
                  .commit = commit,
                  .dirty = all->dirty && !import->commit,
                  .machine = first_of(import->machine, all->machine),
                  .hardware = all->hardware,
                  .environment = all->environment,
                  .backends = &(tl_run_backend){.name = TL_NO_BACKEND},
                  .backend_count = 1,
                  .results = calloc(all->count + 1, sizeof *run.results)};
    bool ok = run.results;
    for (size_t i = 0; ok && i < all->count; i++)
        ok = !is_present(&all->at[i]) ||
             make_result(all->workload, &all->at[i], &run.results[run.result_count++]);
    make_uuid(all, &run, 0, uuid);
    const double repeat = fmax(0, tl_json_real(seen, uuid));
    if (seen) tl_json_put_real(&seen, uuid, repeat + 1);
    if (repeat > 0) make_uuid(all, &run, repeat, uuid);
    ok = ok ? !run.result_count || import->take(&run, import->context, err) : tl_fail_memory(err);
    for (size_t i = 0; i < run.result_count; i++) release(&run.results[i]);
    free(run.results);
    return ok;
}
