#include "runners/case/record.h"
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tl_stop_own_threads(void) { omp_pause_resource_all(omp_pause_soft); }

bool tl_record_prepare(tl_case_record *record, tl_error *err) {
    if (record->prepared) return true;
    record->prepared = tl_case_new(record->spec->params, record->seed, err);
    if (!record->prepared) return false;
    record->prepared->spec = record->spec;
    bool ok = record->spec->workload->setup(record->prepared, err);
    /* The suite's cases are otherwise left as they were read. */
    if (ok && record->prepared->cost.size)
        ((tl_suite_case *)record->spec)->cost = record->prepared->cost;
    tl_stop_own_threads();
    if (ok) {
        const tl_hash input = tl_case_input_hash(record->prepared);
        if (record->input.hex[0] && strcmp(record->input.hex, input.hex) != 0)
            ok = tl_fail(err, TL_E_INPUT,
                         "make them from the seed alone, and leave files as they are",
                         "the inputs differ from those of an earlier round");
        else
            record->input = input;
    }
    if (!ok) tl_record_release(record);
    return ok;
}

void tl_record_release(tl_case_record *record) {
    tl_case_free(record->prepared);
    record->prepared = NULL;
    if (record->later) tl_record_release(record->later);
}

void tl_record_forget_later(tl_case_record *record) {
    if (record->later) tl_record_clear(record->later);
    free(record->later);
    record->later = NULL;
}

void tl_verdict_free(tl_verdict *verdict) {
    json_object_put(verdict->numerics);
    json_object_put(verdict->tolerances);
    json_object_put(verdict->usual_tolerances);
    free(verdict->wrong);
    free(verdict->note);
    free(verdict);
}

void tl_record_clear(tl_case_record *record) {
    tl_record_release(record);
    tl_record_forget_later(record);
    tl_map_clear(&record->timed_kernels, NULL);
    while (record->verdicts) {
        tl_verdict *first = record->verdicts;
        record->verdicts = first->next;
        tl_verdict_free(first);
    }
}

const tl_verdict *tl_record_recall(const tl_case_record *record, tl_hash first,
                                   const tl_suite_backend *backend) {
    const tl_verdict *verdict = record->verdicts;
    while (verdict && (strcmp(verdict->first.hex, first.hex) != 0 ||
                       (verdict->followed && verdict->followed != backend)))
        verdict = verdict->next;
    return verdict;
}

tl_verdict *tl_record_new_verdict(const tl_case_record *record, tl_hash output, tl_error *err) {
    tl_verdict *verdict = malloc(sizeof *verdict);
    if (!verdict) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *verdict = (tl_verdict){.spec = record->spec,
                            .output = output,
                            .first = output,
                            .numerics = json_object_new_object(),
                            .tolerances = json_object_new_object(),
                            .usual_tolerances = json_object_new_object(),
                            .next = record->verdicts};
    return verdict;
}

const tl_verdict *tl_record_keep_verdict(tl_case_record *record, tl_verdict *verdict, bool judged,
                                         tl_error *err) {
    tl_stop_own_threads();
    if (judged && !verdict->out_of_memory) {
        record->verdicts = verdict;
        return verdict;
    }
    if (judged) (void)tl_fail_memory(err);
    tl_verdict_free(verdict);
    tl_error_prefix(err, "cannot judge the result");
    return NULL;
}

void tl_verdict_wrong(tl_verdict *verdict, const char *format, ...) {
    if (verdict->wrong) /* The first fault is the one to look at. */
        return;
    va_list args;
    va_start(args, format);
    if (vasprintf(&verdict->wrong, format, args) < 0) {
        verdict->wrong = NULL;
        verdict->out_of_memory = true;
    }
    va_end(args);
}

void tl_verdict_note(tl_verdict *verdict, const char *format, ...) {
    char text[1200], *earlier = verdict->note;
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (asprintf(&verdict->note, "%s%s%s", earlier ? earlier : "", earlier ? "; " : "", text) < 0) {
        verdict->note = NULL;
        verdict->out_of_memory = true;
    }
    free(earlier);
}

/* Where the limit differs from output to output, the worst is the nearest to its own. */
static bool is_worst_so_far(const tl_verdict *verdict, const char *name, double value,
                            double limit) {
    json_object *stored = tl_json_member(verdict->numerics, name);
    if (!stored || isnan(value)) return true;
    const double worst = json_object_get_double(stored);
    const double its_limit = tl_json_real(verdict->tolerances, name);
    if (!isfinite(limit + its_limit) || limit == its_limit) return value > worst;
    return value * its_limit > worst * limit;
}

void tl_verdict_measure(tl_verdict *verdict, const char *name, double value, double limit,
                        const char *where) {
    const double usual = limit;
    limit = tl_suite_case_tolerance(verdict->spec, name, limit);
    if (is_worst_so_far(verdict, name, value, limit)) {
        tl_json_set_real(verdict->numerics, name, value);
        if (usual != INFINITY) tl_json_set_real(verdict->usual_tolerances, name, usual);
        if (limit != INFINITY) tl_json_set_real(verdict->tolerances, name, limit);
    }
    if (limit == INFINITY) return;
    char figure[64] = "NaN";
    if (!isnan(value))
        snprintf(figure, sizeof figure, "%.3g, above the limit of %.4g", value, limit);
    if (!(value <= limit))
        tl_verdict_wrong(verdict, "%s%s is %s%s%s%s", name, strstr(name, "error") ? "" : " error",
                         figure, where ? " (" : "", where ? where : "", where ? ")" : "");
}
