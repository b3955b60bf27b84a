/* From benchmarks to a run. */
#include "results/import/benchmarks.h"
#include "results/import/meaning.h"
#include "results/records/renames.h"
#include "results/stats/stats.h"
#include "results/store/store.h"
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_present(const tl_benchmark *benchmark) {
    return benchmark->status != TL_STATUS_OK || benchmark->count || !isnan(benchmark->summary);
}

static void hash_text(XXH3_state_t *state, const char *text) {
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

static void hash_benchmark(XXH3_state_t *state, const tl_benchmark *benchmark) {
    const bool is_renamed = benchmark->first_name;
    hash_text(state, is_renamed ? benchmark->first_name : benchmark->name);
    hash_text(state, tl_status_name(benchmark->status));
    hash_text(state, tl_json_string(benchmark->params, "better"));
    if (benchmark->count)
        XXH3_128bits_update(state, benchmark->samples, benchmark->count * sizeof(double));
    else
        XXH3_128bits_update(state, &benchmark->summary, sizeof(double));
}

/* Stores know imported runs by this, so what goes into it never changes. */
static void make_uuid(const tl_benchmarks *all, const tl_run *run, double repeat,
                      char uuid[static TL_UUID]) {
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    const char *const texts[] = {all->workload, run->commit, run->machine, run->label,
                                 run->started};
    for (size_t i = 0; i < TL_COUNT(texts); i++) hash_text(&state, texts[i]);
    XXH3_128bits_update(&state, &repeat, sizeof repeat);
    for (size_t i = 0; i < all->count; i++)
        if (is_present(&all->at[i])) hash_benchmark(&state, &all->at[i]);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
    tl_uuid_spell(hash.digest, TL_UUID_CUSTOM, uuid);
}

static bool typical_value(const tl_benchmark *benchmark, double *value) {
    *value = benchmark->count ? benchmark->samples[0] : benchmark->summary;
    return benchmark->count < 2 || tl_median_of_copy(benchmark->samples, benchmark->count, value);
}

/* Returns a flat object's copy, which is NULL if that is, or if memory ran out. */
static json_object *copy_of(json_object *flat) {
    json_object *copy = flat ? json_object_new_object() : NULL;
    if (copy) tl_json_merge_flat(copy, flat);
    return copy;
}

/* A time that is not above zero has no logarithm, so it is kept as a metric too. */
static void make_metric(const tl_benchmark *benchmark, double value, tl_result *result) {
    result->workload = TL_METRIC_WORKLOAD;
    tl_json_put_real(&result->numerics, "value", value);
    if (benchmark->metric) return;
    tl_json_put_text(&result->params, "unit", "s");
    tl_json_put_text(&result->params, "better", tl_better_name(TL_BETTER_LOWER));
}

static json_object *figures_of_sample(const tl_benchmark *benchmark, size_t sample) {
    json_object *metrics = NULL;
    if (!benchmark->figures) return NULL;
    json_object_object_foreach(benchmark->figures, key, list) {
        tl_json_put_real(&metrics, key, tl_json_number(json_object_array_get_idx(list, sample)));
    }
    return metrics;
}

static bool make_rounds(const tl_benchmark *benchmark, tl_result *result) {
    const bool one_each = benchmark->fresh && benchmark->count;
    const size_t count = one_each ? benchmark->count : 1;
    result->rounds = calloc(count, sizeof *result->rounds);
    if (!result->rounds) return false;
    result->round_count = count;
    for (size_t i = 0; i < count; i++)
        result->rounds[i] = (tl_round){.index = (int)i,
                                       .calls = benchmark->calls,
                                       .hot = benchmark->count ? benchmark->samples + i : NULL,
                                       .hot_count = benchmark->count / count,
                                       .metrics = one_each ? figures_of_sample(benchmark, i)
                                                           : copy_of(benchmark->metrics)};
    if (benchmark->count) return true;
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_SECONDS, benchmark->summary);
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_SPREAD, benchmark->spread);
    tl_json_put_real(&result->rounds->metrics, TL_SUMMARY_COUNT, benchmark->summarised);
    return true;
}

static bool add_former_name(tl_result *result, const char *name) {
    if (!result->params) result->params = json_object_new_object();
    json_object *names = tl_json_member_for(result->params, TL_FORMERLY, json_object_new_array);
    if (!names) return false;
    if (json_object_is_type(names, json_type_array))
        json_object_array_add(names, json_object_new_string(name));
    return true;
}

static bool make_result(const char *workload, const tl_benchmark *benchmark, bool has_namesake,
                        tl_result *result) {
    *result = (tl_result){.suite = TL_IMPORT_SUITE,
                          .case_name = benchmark->name,
                          .workload = workload,
                          .params = copy_of(benchmark->params),
                          .backend = TL_NO_BACKEND,
                          .status = benchmark->status,
                          .reason = benchmark->reason,
                          .note = benchmark->note,
                          .bytes = NAN,
                          .flops = NAN,
                          .bandwidth = NAN,
                          .peak = NAN};
    /* Numbering them would pair each with another as soon as one is added or moved. */
    if (has_namesake) {
        result->status = TL_STATUS_FAILED;
        result->reason = "several benchmarks have this name; give each a name of its own";
        return true;
    }
    if (benchmark->first_name && !add_former_name(result, benchmark->first_name)) return false;
    if (benchmark->status != TL_STATUS_OK) return true;
    double value;
    if (!typical_value(benchmark, &value)) return false;
    if (!benchmark->metric && value > 0) return make_rounds(benchmark, result);
    make_metric(benchmark, value, result);
    return true;
}

static bool make_results(const tl_benchmarks *all, const tl_import *import, tl_run *run) {
    json_object *uses = NULL; /* Of each name, until it has its result. */
    /* Version 1 of the store numbered namesakes, so without its names there are none. */
    bool may_repeat = false;
    for (size_t i = 0; i < all->count; i++) may_repeat = may_repeat || all->at[i].first_name;
    for (size_t i = 0; may_repeat && i < all->count; i++)
        tl_json_put_real(&uses, all->at[i].name, (double)tl_json_int(uses, all->at[i].name) + 1);
    run->results = calloc(all->count + 1, sizeof *run->results);
    bool ok = run->results;
    for (const tl_benchmark *b = all->at; ok && b < all->at + all->count; b++) {
        const int64_t count = may_repeat ? tl_json_int(uses, b->name) : 1;
        if (!count || !is_present(b)) continue;
        if (count > 1) {
            tl_json_put_real(&uses, b->name, 0);
            tl_import_note(import, "%lld benchmarks are called '%.200s', so that case has failed",
                           (long long)count, b->name);
        }
        ok = make_result(all->workload, b, count > 1, &run->results[run->result_count++]);
    }
    json_object_put(uses);
    return ok;
}

static void release_results(tl_run *run) {
    for (size_t i = 0; i < run->result_count; i++) {
        tl_result *result = &run->results[i];
        for (size_t k = 0; k < result->round_count; k++) json_object_put(result->rounds[k].metrics);
        free(result->rounds);
        json_object_put(result->params);
        json_object_put(result->numerics);
    }
    free(run->results);
}

static const char *first_of(const char *one, const char *other) {
    if (one) return one;
    return other ? other : "";
}

bool tl_benchmarks_deliver(const tl_benchmarks *all, const tl_import *import, json_object *seen,
                           tl_error *err) {
    char uuid[TL_UUID];
    /* A table's rows keep their own commits. */
    const char *commit = import->is_table ? first_of(all->commit, import->commit)
                                          : first_of(import->commit, all->commit);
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
                  .backend_count = 1};
    make_uuid(all, &run, 0, uuid);
    if (seen) {
        const int64_t repeat = tl_json_int(seen, uuid);
        tl_json_set_int(seen, uuid, repeat + 1);
        if (repeat) make_uuid(all, &run, (double)repeat, uuid);
    }
    bool ok = make_results(all, import, &run) || tl_fail_memory(err);
    if (ok && run.result_count) ok = import->take(&run, import->context, err);
    release_results(&run);
    return ok;
}
