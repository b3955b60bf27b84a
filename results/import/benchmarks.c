#include "results/import/benchmarks.h"

#include "results/base/array.h"
#include "results/base/text.h"
#include "results/import/sheet/spellings.h"
#include <stdarg.h>

tl_benchmark *tl_benchmarks_add(tl_benchmarks *all, const char *name, tl_error *err) {
    tl_benchmark *benchmark = tl_append(&all->at, &all->count, sizeof *benchmark);
    if (benchmark) {
        *benchmark = (tl_benchmark){.calls = 1, .summary = NAN, .spread = NAN, .summarised = NAN};
        const double earlier = fmax(0, tl_json_real(all->names, name));
        tl_json_put_real(&all->names, name, earlier + 1);
        if (earlier > 0)
            tl_text_set(&benchmark->name, "%s #%.0f", name, earlier + 1);
        else
            tl_text_set(&benchmark->name, "%s", name);
        if (benchmark->name) return benchmark;
    }
    (void)tl_fail_memory(err);
    return NULL;
}

bool tl_benchmark_add_sample(tl_benchmark *benchmark, double value, tl_error *err) {
    double *sample = tl_append(&benchmark->samples, &benchmark->count, sizeof *sample);
    if (sample) *sample = value;
    return sample || tl_fail_memory(err);
}

void tl_benchmarks_free(tl_benchmarks *all) {
    for (size_t i = 0; i < all->count; i++) {
        const tl_benchmark *benchmark = &all->at[i];
        free((char *)benchmark->name);
        free((char *)benchmark->reason);
        free((char *)benchmark->note);
        free(benchmark->samples);
        json_object_put(benchmark->params);
        json_object_put(benchmark->metrics);
    }
    free(all->at);
    free((char *)all->commit);
    free((char *)all->machine);
    json_object_put(all->names);
    json_object_put(all->hardware);
    json_object_put(all->environment);
}

void tl_benchmarks_date(tl_benchmarks *all, const char *date, const tl_import *import) {
    int64_t days_first, months_first;
    const bool by_day = tl_read_date(date, true, &days_first);
    const bool by_month = tl_read_date(date, false, &months_first);
    if (by_day != by_month || (by_day && days_first == months_first))
        tl_write_date(by_day ? days_first : months_first, all->started);
    else if (*date)
        tl_import_note(import, "its date '%.60s' is unclear, so the run is dated now", date);
}

void tl_import_note(const tl_import *import, const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (import->note) import->note(text, import->context);
}

bool tl_benchmark_summarise(tl_benchmark *benchmark, const json_object *stats, tl_error *err) {
    const char *kind = tl_json_member(stats, "median") ? "median" : "mean";
    benchmark->summary = tl_json_real(stats, kind);
    /* A few interrupted samples can make the standard deviation many times the usual scatter. */
    const double from_quartiles = tl_json_real(stats, "iqr") / 1.349;
    benchmark->spread =
        (from_quartiles > 0 ? from_quartiles : tl_json_real(stats, "stddev")) / benchmark->summary;
    benchmark->summarised = tl_json_real(stats, "rounds");
    tl_text_set(&benchmark->note, "the file has its %s, but no samples", kind);
    return (isfinite(benchmark->summary) && benchmark->summary >= 0) ||
           tl_fail_broken(err, "its %s is missing or not a time", kind);
}
