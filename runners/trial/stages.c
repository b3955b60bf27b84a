#include "runners/trial/stages.h"
#include "runners/worker/shared_case.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PRELUDE_SAMPLES = 3 };

/* A back end that runs preludes. */
typedef struct writer {
    const tl_suite *suite;
    tl_suite *owner; /* Of `backend`, unless the suite lists it. */
    const tl_suite_backend *backend;
    tl_worker *worker;
    tl_error absent; /* Why it is not worth starting again. */
    struct writer *next;
} writer;

static writer *writers;

static const tl_suite_backend *listed_backend(const tl_suite *suite, const char *name) {
    for (size_t i = 0; suite && i < suite->backend_count; i++)
        if (strcmp(suite->backends[i].name, name) == 0) return &suite->backends[i];
    return NULL;
}

static writer *find_writer(const tl_suite *suite, const char *name, tl_error *err) {
    for (writer *known = writers; known; known = known->next)
        if (known->suite == suite && strcmp(known->backend->name, name) == 0) return known;
    writer *added = malloc(sizeof *added);
    tl_suite *owner = tl_suite_new();
    const tl_suite_backend *backend = listed_backend(suite, name);
    if (!added || !owner) {
        backend = NULL;
        (void)tl_fail_memory(err);
    } else if (!backend) {
        backend = tl_suite_backend_named(owner, name, err);
    }
    if (!backend) {
        tl_suite_free(owner);
        free(added);
        return NULL;
    }
    *added = (writer){.suite = suite, .owner = owner, .backend = backend, .next = writers};
    writers = added;
    return added;
}

/* As for the case's own back end, one that is absent skips the case unless it is required. */
static bool ensure_worker(writer *w, double timeout, tl_error *err) {
    if (w->worker && tl_worker_is_alive(w->worker)) return true;
    tl_worker_stop(w->worker);
    *err = w->absent;
    w->worker = w->absent.code ? NULL : tl_worker_start(w->backend, timeout, err);
    if (!w->worker && err->code == TL_E_ABSENT) {
        w->absent = *err;
        if (!w->backend->required && !tl_backend_file_is_missing(w->backend, err))
            err->code = TL_E_UNSUPPORTED;
    }
    return w->worker;
}

static bool run_prelude(tl_worker *worker, const tl_case_record *record, const tl_case *c,
                        bool timed, json_object **metrics, tl_error *err) {
    const tl_case_settings *settings = &record->spec->settings;
    tl_shared_case shared;
    double seconds[PRELUDE_SAMPLES], elapsed;
    const bool ok =
        tl_shared_case_load(&shared, worker, c->prelude, settings->threads, settings->timeout,
                            err) &&
        tl_shared_case_run(&shared, 1, timed ? PRELUDE_SAMPLES : 1, false, seconds, &elapsed, err);
    *metrics = json_object_get(shared.metrics);
    return tl_shared_case_unload(&shared, ok ? err : &(tl_error){0}) && ok;
}

static bool write_file(const tl_case_record *record, const tl_case *c, bool timed,
                       json_object **metrics, tl_error *err) {
    *metrics = NULL;
    tl_stages_end(c);
    if (!c->prelude) return true;
    writer *w = find_writer(record->suite, c->prelude_backend, err);
    return (w && ensure_worker(w, record->spec->settings.timeout, err) &&
            run_prelude(w->worker, record, c, timed, metrics, err)) ||
           tl_fail_within(err, "the writer, %s", c->prelude_backend);
}

bool tl_stages_begin(const tl_case_record *record, bool timed, json_object **metrics,
                     tl_error *err) {
    return write_file(record, record->prepared, timed, metrics, err);
}

bool tl_stages_rewrite(const tl_case_record *record, const tl_case *c, tl_error *err) {
    json_object *metrics;
    const bool ok = write_file(record, c, false, &metrics, err);
    json_object_put(metrics);
    return ok;
}

bool tl_stages_add_file(const tl_case *c, tl_hash *output, tl_error *err) {
    return !c->file || tl_hash_add_output(output, c->file, err);
}

void tl_stages_end(const tl_case *c) {
    if (c->file) unlink(c->file);
}

void tl_stages_dismiss_workers(void) {
    while (writers) {
        writer *first = writers;
        writers = first->next;
        tl_worker_stop(first->worker);
        tl_suite_free(first->owner);
        free(first);
    }
}
