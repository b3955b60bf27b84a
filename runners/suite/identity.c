/* How a case is known in the store. Histories hang on identities, so their form never changes. */
#include "reader.h"

#include "results/records/records.h"
#include "results/records/renames.h"
#include "results/secrets/secrets.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tl_attr *as_written(const tl_suite_case *c, const tl_attr *param) {
    const tl_attr *written = tl_attrs_find(c->written, param->name);
    return written ? written : param;
}

static bool same_value(const tl_attr *a, const tl_attr *b) {
    if (!b || a->kind != b->kind) return false;
    switch (a->kind) {
    case TL_ATTR_BOOL: return a->as.boolean == b->as.boolean;
    case TL_ATTR_INT: return a->as.integer == b->as.integer;
    case TL_ATTR_FLOAT: return a->as.real == b->as.real;
    default: return strcmp(a->as.text, b->as.text) == 0;
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const tl_attr *)a)->name, ((const tl_attr *)b)->name);
}

bool tl_is_interpreter(const tl_workload *workload, const char *param) {
    return workload->kind != TL_WORKLOAD_OPERATIONS && strcmp(param, "python") == 0;
}

static size_t gather_differences(const tl_suite_case *c, const tl_attrs *initial, const char *seed,
                                 tl_attr *parts) {
    size_t count = 0;
    for (size_t i = 0; i < tl_attrs_count(c->params); i++) {
        const tl_attr *param = as_written(c, tl_attrs_at(c->params, i));
        /* Like a back end, an interpreter is what a case runs on. */
        if (tl_is_interpreter(c->workload, param->name)) continue;
        if (!same_value(param, tl_attrs_find(initial, param->name))) parts[count++] = *param;
    }
    if (c->settings.has_all_threads)
        parts[count++] = (tl_attr){"threads", TL_ATTR_TEXT, {.text = "all"}};
    else if (c->settings.threads != 1)
        parts[count++] = (tl_attr){"threads", TL_ATTR_INT, {.integer = c->settings.threads}};
    if (c->settings.has_seed && !tl_attrs_find(c->params, "seed"))
        parts[count++] = (tl_attr){"seed", TL_ATTR_TEXT, {.text = seed}};
    qsort(parts, count, sizeof *parts, by_name);
    return count;
}

static const char *join(tl_reader *r, const char *workload, const tl_attr *parts, size_t count) {
    char number[32];
    size_t length = strlen(workload);
    for (size_t i = 0; i < count; i++)
        length += strlen(parts[i].name) + strlen(tl_attr_format(&parts[i], number)) + 2;
    char *identity = tl_arena_array(r->suite->arena, length + 1, 1, r->err);
    if (!identity) return NULL;
    char *end = stpcpy(identity, workload);
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, "/"), parts[i].name);
        end = stpcpy(stpcpy(end, "="), tl_attr_format(&parts[i], number));
    }
    tl_mask(identity);
    return identity;
}

const char *tl_case_identity(tl_reader *r, const tl_suite_case *c, const tl_attrs *initial) {
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, c->settings.seed);
    tl_attr *parts = malloc((tl_attrs_count(c->params) + 2) * sizeof *parts);
    if (!parts) {
        (void)tl_fail_memory(r->err);
        return NULL;
    }
    const char *identity =
        join(r, c->workload->name, parts, gather_differences(c, initial, seed, parts));
    free(parts);
    return identity;
}

static json_object *attr_json(const tl_attr *attr) {
    char number[32];
    switch (attr->kind) {
    case TL_ATTR_BOOL: return json_object_new_boolean(attr->as.boolean);
    case TL_ATTR_INT: return json_object_new_int64(attr->as.integer);
    case TL_ATTR_FLOAT:
        if (!isfinite(attr->as.real)) return NULL;
        return json_object_new_double_s(attr->as.real, tl_attr_format(attr, number));
    default: return json_object_new_string(attr->as.text);
    }
}

bool tl_check_former_names(tl_suite *suite, tl_error *err) {
    const tl_suite_case *const end = suite->cases + suite->case_count, *c = suite->cases;
    while (c < end && !c->formerly) c++;
    if (c == end) return true;
    tl_map *owners = tl_arena_map(suite->arena, err);
    for (c = suite->cases; owners && c < end; c++)
        if (!tl_map_put(owners, c->identity, c, err)) return false;
    for (c = suite->cases; owners && c < end; c++)
        for (const char *const *old = c->formerly; old && *old; old++) {
            const tl_suite_case *owner = tl_map_find(owners, *old);
            if (owner)
                return tl_fail(
                    err, TL_E_INPUT, "give an old name to one case only; it can hold ${axis}",
                    "%s:%d: formerly: '%.300s' is %s name of the case '%.300s'", c->file, c->line,
                    *old, strcmp(owner->identity, *old) ? "already an old" : "the",
                    owner->identity);
            if (!tl_map_put(owners, *old, c, err)) return false;
        }
    return owners != NULL;
}

json_object *tl_suite_case_stored_params(const tl_suite_case *c) {
    json_object *params = json_object_new_object();
    if (!params) return NULL;
    for (size_t i = 0; i < tl_attrs_count(c->params); i++) {
        const tl_attr *param = as_written(c, tl_attrs_at(c->params, i));
        json_object_object_add(params, param->name, attr_json(param));
    }
    if (c->member) json_object_object_add(params, "member", json_object_new_string(c->member));
    json_object_object_add(params, "threads", json_object_new_int(c->settings.threads));
    if (c->settings.has_all_threads)
        json_object_object_add(params, TL_ALL_THREADS, json_object_new_boolean(true));
    json_object *names = c->formerly ? json_object_new_array() : NULL;
    for (const char *const *old = c->formerly; names && *old; old++)
        json_object_array_add(names, json_object_new_string(*old));
    if (names) json_object_object_add(params, TL_FORMERLY, names);
    return params;
}
