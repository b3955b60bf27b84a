#include "results/records/device.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include "results/records/figures.h"
#include <string.h>

static const double PROBE_ELEMENT_BYTES = 4;

/* What a result was measured on. */
typedef struct place {
    const json_object *hardware;
    bool is_gpu, is_whole, is_one_core;
} place;

const char *tl_precision_name(tl_precision precision) {
    static const char *const names[TL_PRECISIONS] = {"f64", "f32", "tf32", "bf16",
                                                     "f16", "fp8", "int8"};
    return names[precision];
}

tl_device_facts tl_device_facts_none(void) {
    static const char *const names[TL_LEVELS] = {"L1", "L2", "L3", "memory"};
    const tl_rates unknown = {NAN, NAN};
    tl_device_facts facts = {.bandwidth = unknown,
                             .threads = NAN,
                             .memory_bytes = NAN,
                             .to_device = NAN,
                             .to_host = NAN,
                             .launch_seconds = NAN,
                             .watts = NAN,
                             .power_limit_watts = NAN,
                             .sustained_share = NAN,
                             .price = NAN};
    for (int i = 0; i < TL_PRECISIONS; i++) facts.peaks[i] = unknown;
    for (int i = 0; i < TL_LEVELS; i++)
        facts.levels[i] = (tl_memory_level){names[i], NAN, unknown, NAN};
    return facts;
}

static void raise_rates(tl_rates *rates, const place *where, double rate) {
    if (!(rate > 0)) return;
    if (where->is_whole) rates->whole = fmax(rates->whole, rate);
    if (where->is_one_core) rates->one_core = fmax(rates->one_core, rate);
}

/* Drivers do not give the sizes of all of a GPU's caches. These bounds suit those from NVIDIA's T4
 * to AMD's MI300X. */
static int level_on_gpu(double bytes) {
    if (bytes <= 0x1p14) return TL_LEVEL_L1;
    if (bytes >= 0x1p20 && bytes <= 0x1p22) return TL_LEVEL_L2;
    return bytes >= 0x1p29 ? TL_LEVEL_MEMORY : TL_LEVELS;
}

/* Returns TL_LEVELS for a working set that is within a factor of two of a cache's size. */
static int level_of(const place *where, double bytes) {
    static const char *const caches[] = {"l1d_bytes", "l2_bytes", "l3_bytes"};
    if (where->is_gpu) return level_on_gpu(bytes);
    for (int level = 0; level < TL_LEVEL_MEMORY; level++) {
        const double cache = tl_json_real(where->hardware, caches[level]);
        if (2 * bytes <= cache) return level;
        if (bytes < 2 * cache) return TL_LEVELS;
    }
    /* Where the last cache's size is unknown, only a very large set is surely beyond it. */
    const bool is_beyond = tl_json_real(where->hardware, "l3_bytes") > 0 || bytes >= 0x1p29;
    return is_beyond ? TL_LEVEL_MEMORY : TL_LEVELS;
}

static bool is_kind(const tl_result *probe, const char *kind) {
    return strcmp(tl_json_string(probe->params, "kind"), kind) == 0;
}

/* As for a peak, noise can only slow a probe: a neighbour may empty the very cache that it reads.
 */
static double best_seconds(const tl_result *probe) {
    double best = probe->seconds.median;
    for (size_t r = 0; r < probe->round_count; r++) {
        const tl_round *round = &probe->rounds[r];
        for (size_t i = 0; i < round->hot_count; i++)
            if (round->hot[i] > 0) best = fmin(best, round->hot[i]);
    }
    return best;
}

static void add_memory_probe(tl_device_facts *facts, const place *where, const tl_result *probe,
                             double bytes) {
    const int index = level_of(where, bytes);
    if (index == TL_LEVELS) return;
    tl_memory_level *level = &facts->levels[index];
    const double seconds = best_seconds(probe);
    if (is_kind(probe, "chase")) {
        level->set_bytes = bytes;
        level->latency = fmin(level->latency, seconds / probe->items);
        return;
    }
    if (is_kind(probe, "read")) {
        level->set_bytes = bytes;
        raise_rates(&level->bandwidth, where, probe->bytes / seconds);
    }
    if (index == TL_LEVEL_MEMORY) raise_rates(&facts->bandwidth, where, probe->bytes / seconds);
}

static void add_probe(tl_device_facts *facts, const place *where, const tl_result *probe) {
    const double bytes = tl_json_real(probe->params, "size") * PROBE_ELEMENT_BYTES;
    const double seconds = best_seconds(probe);
    if (is_kind(probe, "to_device"))
        facts->to_device = fmax(facts->to_device, bytes / seconds);
    else if (is_kind(probe, "to_host"))
        facts->to_host = fmax(facts->to_host, bytes / seconds);
    else if (is_kind(probe, "launch"))
        facts->launch_seconds = fmin(facts->launch_seconds, seconds);
    else if (!(probe->flops > 0))
        add_memory_probe(facts, where, probe, bytes);
}

static void add_sustained(tl_device_facts *facts, const tl_result *result) {
    const double share = tl_result_with_launches(result).median /
                         tl_result_metric(result, TL_METRIC_SUSTAINED_SECONDS);
    facts->sustained_share = fmin(facts->sustained_share, share);
    facts->watts = fmax(facts->watts, tl_result_metric(result, TL_METRIC_WATTS));
    facts->power_limit_watts =
        fmax(facts->power_limit_watts, tl_result_metric(result, TL_METRIC_POWER_LIMIT_WATTS));
}

void tl_device_facts_add(tl_device_facts *facts, const tl_run *run, const tl_run_backend *backend,
                         const tl_result *result) {
    if (!tl_result_is_ranked(result)) return;
    const double threads = tl_json_real(result->params, "threads");
    const bool has_all_cores = tl_json_bool(result->params, TL_ALL_THREADS) ||
                               threads >= tl_json_real(run->hardware, "cores");
    const place where = {.hardware = run->hardware,
                         .is_gpu = backend->is_gpu,
                         .is_whole = backend->is_gpu || has_all_cores,
                         .is_one_core = !backend->is_gpu && threads == 1};
    if (where.is_whole && !where.is_gpu) facts->threads = fmax(facts->threads, threads);
    const double memory =
        where.is_gpu ? backend->memory : tl_json_real(run->hardware, "memory_gib") * 0x1p30;
    if (memory > 0) facts->memory_bytes = memory;
    if (tl_is_price(run->price)) facts->price = run->price;
    for (tl_precision each = 0; result->precision && each < TL_PRECISIONS; each++)
        if (strcmp(result->precision, tl_precision_name(each)) == 0)
            raise_rates(&facts->peaks[each], &where, result->peak);
    if (strcmp(result->workload, "probe") == 0) add_probe(facts, &where, result);
    add_sustained(facts, result);
}
