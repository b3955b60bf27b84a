#include "runners/trial/rates.h"
#include "runners/host/machine.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SMALLEST_SET = 0x1p14, LARGEST_SET = 0x1p30;

enum { FMA_SIZE_ON_GPU = 1 << 22, FMA_SIZE_FOR_EACH_THREAD = 3 << 13 }; /* Whole tiles. */
enum { PRODUCT_SIZE_ON_GPU = 8192, SMALLEST_PRODUCT = 1024, LARGEST_PRODUCT = 4096 };

/* `flags` name the units of CPUs that only a library reaches, as /proc/cpuinfo has them. */
static const struct {
    const char *dtype, *flags[4];
} precisions[TL_PRECISIONS] = {[TL_PRECISION_F64] = {"f64"},
                               [TL_PRECISION_F32] = {"f32"},
                               [TL_PRECISION_TF32] = {"f32"},
                               [TL_PRECISION_BF16] = {"bf16", {"amx_bf16", "bf16"}},
                               [TL_PRECISION_F16] = {"f16", {"amx_bf16", "asimdhp"}},
                               [TL_PRECISION_FP8] = {"f8_e4m3", {"amx_bf16", "bf16"}},
                               [TL_PRECISION_INT8] = {"i8", {"amx_int8", "asimddp"}}};

void tl_rate_source_init(tl_rate_source *source, const char *name, const char *const *env,
                         bool is_gpu) {
    *source = (tl_rate_source){.is_gpu = is_gpu};
    const char *colon = strchrnul(name, ':');
    snprintf(source->name, sizeof source->name, "%s", name);
    snprintf(source->module, sizeof source->module, "%.*s", (int)(colon - name), name);
    source->backend =
        (tl_suite_backend){.name = source->name,
                           .module = source->module,
                           .device_index = *colon ? (int)strtol(colon + 1, NULL, 10) : 0,
                           .env = env};
    source->own.backend = &source->backend;
    source->library_backend = source->backend;
    source->library_backend.module = "cublas";
    if (strcmp(source->module, "cuda") == 0) source->library.backend = &source->library_backend;
}

void tl_rate_source_add_torch(tl_rate_source *source, const tl_suite_backend *torch) {
    for (tl_prober *each = source->torches; each < source->torches + TL_MOST_TORCHES; each++) {
        if (!each->backend) each->backend = torch;
        if (each->backend == torch) return;
    }
}

void tl_rate_source_each(tl_rate_source *source, void (*visit)(tl_prober *prober)) {
    visit(&source->own);
    visit(&source->library);
    visit(&source->reached);
    for (int i = 0; i < TL_MOST_TORCHES; i++) visit(&source->torches[i]);
}

tl_precision tl_precision_of(const tl_suite_case *c) {
    const tl_attr *asked = tl_attrs_find(c->params, "precision");
    if (asked && asked->kind == TL_ATTR_TEXT && strcmp(asked->as.text, "tf32") == 0)
        return TL_PRECISION_TF32;
    switch (c->cost.precision) {
    case TL_F64: return TL_PRECISION_F64;
    case TL_BF16: return TL_PRECISION_BF16;
    case TL_F16: return TL_PRECISION_F16;
    case TL_F8_E4M3:
    case TL_F8_E5M2: return TL_PRECISION_FP8;
    case TL_I8: return TL_PRECISION_INT8;
    default: return TL_PRECISION_F32;
    }
}

tl_probe tl_bandwidth_probe(const tl_cost *cost, int threads) {
    static const char *const kinds[] = {
        [TL_TRAFFIC_COPY] = "copy", [TL_TRAFFIC_READ] = "read", [TL_TRAFFIC_UPDATE] = "update"};
    const tl_traffic traffic = cost->traffic < TL_COUNT(kinds) ? cost->traffic : TL_TRAFFIC_COPY;
    /* Rounded down, since a smaller working set is never slower to reach. */
    const double set = exp2(floor(log2(fmin(fmax(cost->tensors, SMALLEST_SET), LARGEST_SET))));
    const int64_t arrays = traffic == TL_TRAFFIC_COPY ? 2 : 1;
    return (tl_probe){kinds[traffic], "f32", (int64_t)set / (arrays * (int64_t)sizeof(float)),
                      .threads = threads};
}

tl_probe tl_arithmetic_probe(const tl_rate_source *source, tl_precision precision, int threads) {
    const int64_t size =
        source->is_gpu ? FMA_SIZE_ON_GPU : (int64_t)threads * FMA_SIZE_FOR_EACH_THREAD;
    return (tl_probe){"fma", precision == TL_PRECISION_F64 ? "f64" : "f32", size,
                      .threads = threads};
}

static tl_probe product_probe(const tl_rate_source *source, tl_precision precision, int threads) {
    int64_t size = SMALLEST_PRODUCT;
    for (int left = threads; left > 2 && size < LARGEST_PRODUCT; left /= 8) size *= 2;
    if (source->is_gpu) size = PRODUCT_SIZE_ON_GPU;
    return (tl_probe){
        "product",     precisions[precision].dtype, size,
        .steps = size, .threads = threads,          .is_tf32 = precision == TL_PRECISION_TF32};
}

static bool is_host(const tl_rate_source *source) { return strcmp(source->name, "cpu") == 0; }

static double own_peak(tl_rate_source *source, tl_precision precision, int threads, bool anew) {
    double (*const rate_of)(tl_prober *, tl_probe) = anew ? tl_prober_rate_anew : tl_prober_rate;
    tl_probe probe = tl_arithmetic_probe(source, precision, threads);
    const double plain = rate_of(&source->own, probe);
    if (!is_host(source) || precision < TL_PRECISION_BF16 || precision == TL_PRECISION_F16)
        return plain;
    probe.dtype = precision == TL_PRECISION_INT8 ? "i8" : "bf16"; /* bf16 holds every fp8. */
    return fmax(plain, rate_of(&source->own, probe));
}

static bool may_have_other_units(const tl_rate_source *source, tl_precision precision) {
    if (source->is_gpu) return true;
    for (const char *const *flag = precisions[precision].flags; *flag; flag++)
        if (tl_machine_cpu_has(*flag)) return true;
    return false;
}

double tl_rate_source_peak(tl_rate_source *source, tl_precision precision, int threads, bool anew) {
    const tl_probe product = product_probe(source, precision, threads);
    const double known =
        fmax(own_peak(source, precision, threads, anew), tl_prober_rate(&source->reached, product));
    if (!may_have_other_units(source, precision)) return known;
    double of_peers = tl_prober_rate(&source->library, product);
    for (int i = 0; i < TL_MOST_TORCHES; i++)
        of_peers = fmax(of_peers, tl_prober_rate(&source->torches[i], product));
    /* Matrix units gain little in f64 and f32, and many times over in the rest. */
    return isnan(of_peers) && precision > TL_PRECISION_F32 ? NAN : fmax(known, of_peers);
}

void tl_rate_source_tell_product(tl_rate_source *source, tl_precision precision, int threads,
                                 double rate) {
    tl_prober_tell(&source->reached, product_probe(source, precision, threads), rate);
}
