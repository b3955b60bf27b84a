#include "runners/minify/shrink.h"
#include "engine/base/clock.h"
#include "runners/process/interrupt.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Faults in a vector's tail or in one size's kernel come and go as the size falls, so halving would
 * miss them: every size up to this is tried first. */
enum { SMALL = 40 };

/* A kernel's sizes are those of its whole-numbered arguments. */
static const char *argument_at(const tl_suite_case *c, size_t index) {
    size_t found = 0;
    for (size_t i = 0; i < tl_attrs_count(c->params); i++) {
        const tl_attr *param = tl_attrs_at(c->params, i);
        if (param->kind != TL_ATTR_INT) continue;
        if (found == index) return param->name;
        found++;
    }
    return NULL;
}

const char *tl_shrink_axis(const tl_suite_case *c, size_t index) {
    assert(index < TL_SHRINK_AXES);
    if (c->workload->kind == TL_WORKLOAD_KERNEL) return argument_at(c, index);
    if (index > 1) return NULL;
    const char *batch = tl_attrs_find(c->params, "batch") ? "batch" : "tensors";
    const char *name = index == 0 ? batch : c->workload->axis;
    if (index > 0 && (!name || strcmp(name, batch) == 0)) return NULL;
    const tl_attr *param = tl_attrs_find(c->params, name);
    return param && param->kind == TL_ATTR_INT ? name : NULL;
}

static void free_specimen(tl_specimen *specimen) {
    if (!specimen) return;
    tl_record_clear(&specimen->record);
    tl_attrs_free(specimen->spec.params);
    free(specimen);
}

static tl_specimen *new_specimen(const tl_case_record *like, tl_error *err) {
    tl_specimen *specimen = malloc(sizeof *specimen);
    if (!specimen) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *specimen =
        (tl_specimen){.spec = *like->spec,
                      .record = {.spec = &specimen->spec, .seed = like->seed, .suite = like->suite},
                      .is_excerpt = true};
    specimen->spec.params = tl_attrs_new();
    bool ok = specimen->spec.params || tl_fail_memory(err);
    for (size_t i = 0; ok && i < tl_attrs_count(like->spec->params); i++)
        ok = tl_attrs_set(specimen->spec.params, tl_attrs_at(like->spec->params, i), err);
    if (ok) return specimen;
    free_specimen(specimen);
    return NULL;
}

/* A file would dictate the size, and its numbers arrive with the excerpt. */
static bool forget_files(tl_suite_case *c, tl_error *err) {
    if (c->workload->kind == TL_WORKLOAD_KERNEL) /* Its other files are code. */
        return tl_attrs_set_text(c->params, "input", "random", err);
    for (const tl_attr_spec *spec = c->workload->params; spec->name; spec++)
        if (spec->initial && tl_attrs_find(c->written, spec->name) &&
            !tl_attrs_parse(c->params, c->workload->params, spec->name, spec->initial, err))
            return false;
    return true;
}

static bool set_size(tl_suite_case *c, const char *axis, int64_t size, tl_error *err) {
    if (!tl_declared_param(c->workload, axis)) return tl_attrs_set_int(c->params, axis, size, err);
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)size);
    return tl_attrs_parse(c->params, c->workload->params, axis, text, err);
}

/* NULL if the workload refuses that size. */
static tl_specimen *cut(const tl_specimen *whole, const char *axis, const int64_t *kept,
                        int64_t count) {
    tl_error err;
    tl_specimen *part = new_specimen(&whole->record, &err);
    if (!part) return NULL;
    tl_suite_case *c = &part->spec;
    if (!forget_files(c, &err) || !set_size(c, axis, count, &err) ||
        !c->workload->plan(c->params, &c->cost, &err) || tl_attrs_int(c->params, axis) != count ||
        !tl_record_prepare(&part->record, &err)) {
        free_specimen(part);
        return NULL;
    }
    part->is_excerpt = tl_excerpt(whole->record.prepared, part->record.prepared,
                                  tl_attrs_int(whole->spec.params, axis), kept, count) &&
                       whole->is_excerpt;
    return part;
}

static bool is_faulty(tl_status status) {
    return status == TL_STATUS_WRONG || status == TL_STATUS_FAILED;
}

/* A worker may be slow to start, so it serves until it shows a fault. But a fault counts only in a
 * fresh one, which is where `apply` will look for it. */
static void examine(tl_shrinking *s, tl_specimen *specimen) {
    for (bool fresh = false; !fresh;) {
        fresh = !s->worker;
        specimen->status = TL_STATUS_SKIPPED;
        if (fresh)
            s->worker =
                tl_worker_start(s->backend, specimen->spec.settings.timeout, &specimen->why);
        if (!s->worker) return;
        tl_trial trial;
        tl_trial_run(s->worker, &specimen->record, 0, &trial);
        json_object_put(trial.metrics);
        s->trials++;
        if (!tl_interrupted()) specimen->status = trial.status;
        specimen->why = trial.why;
        if (!is_faulty(specimen->status) && tl_worker_is_alive(s->worker)) return;
        tl_worker_stop(s->worker);
        s->worker = NULL;
        if (!is_faulty(specimen->status)) return;
    }
}

static bool may_go_on(tl_shrinking *s) {
    s->cut_short = s->cut_short || tl_interrupted() || tl_now() > s->deadline;
    return !s->cut_short;
}

/* Drops `count` places from `start` on if the fault stays, and stays of its kind. */
static bool try_without(tl_shrinking *s, const char *axis, int64_t start, int64_t count) {
    const int64_t left = tl_attrs_int(s->smallest->spec.params, axis) - count;
    if (left < 1) return false;
    int64_t *kept = malloc((size_t)left * sizeof *kept);
    for (int64_t i = 0; kept && i < left; i++) kept[i] = i < start ? i : i + count;
    tl_specimen *part = kept ? cut(s->smallest, axis, kept, left) : NULL;
    free(kept);
    if (part) examine(s, part);
    const bool stays = part && part->status == s->smallest->status;
    free_specimen(stays ? s->smallest : part);
    if (stays) s->smallest = part;
    return stays;
}

static int64_t size_along(const tl_shrinking *s, const char *axis) {
    return tl_attrs_int(s->smallest->spec.params, axis);
}

/* Whether anything went. Runs of ever fewer places are dropped, from the end backward, which keeps
 * the rest in the same lanes for as long as it can. */
static bool shrink_along(tl_shrinking *s, const char *axis) {
    const int64_t before = size_along(s, axis);
    for (int64_t size = 1; size <= SMALL && size < size_along(s, axis) && may_go_on(s); size++)
        try_without(s, axis, size, size_along(s, axis) - size);
    int64_t run = 1;
    while (2 * run < size_along(s, axis)) run *= 2;
    for (; run > 0; run /= 2)
        for (int64_t start = (size_along(s, axis) - 1) / run * run; start >= 0 && may_go_on(s);
             start -= run) {
            const int64_t rest = size_along(s, axis) - start;
            if (rest > 0) try_without(s, axis, start, rest < run ? rest : run);
        }
    return size_along(s, axis) < before;
}

bool tl_shrink(tl_shrinking *s, const tl_case_record *record, tl_error *err) {
    s->smallest = new_specimen(record, err);
    if (!s->smallest || !tl_record_prepare(&s->smallest->record, err)) return false;
    examine(s, s->smallest);
    if (!is_faulty(s->smallest->status))
        return tl_fail(err, TL_E_DEVICE, "look for a race, or for state that outlives a call",
                       "the fault does not recur when the case runs alone in a fresh process");
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (size_t i = 0; i < TL_SHRINK_AXES; i++) {
            const char *axis = tl_shrink_axis(record->spec, i);
            shrank = (axis && shrink_along(s, axis)) || shrank;
        }
    }
    return true;
}

void tl_shrinking_clear(tl_shrinking *s) {
    tl_worker_stop(s->worker);
    free_specimen(s->smallest);
}
