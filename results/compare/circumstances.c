/* What differs between two runs besides their results. */
#include "results/base/json.h"
#include "results/compare/runs.h"
#include "results/records/cases.h"
#include "results/records/renames.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_difference(const char **text, const char *key, const char *base, const char *head) {
    if (strcmp(base, head) != 0)
        tl_text_add(text, "%s (%s, then %s)", key, *base ? base : "none", *head ? head : "none");
}

static const char *text_at(json_object *object, const char *key) {
    json_object *value = tl_json_member(object, key);
    return value ? json_object_get_string(value) : "";
}

void tl_text_add_differences(const char **text, json_object *base, json_object *head) {
    if (json_object_is_type(base, json_type_object)) {
        json_object_object_foreach(base, key, value) {
            if (value && !tl_is_formerly(key, value))
                add_difference(text, key, text_at(base, key), text_at(head, key));
        }
    }
    if (json_object_is_type(head, json_type_object)) {
        json_object_object_foreach(head, key, value) {
            if (value && !tl_json_member(base, key) && !tl_is_formerly(key, value))
                add_difference(text, key, "", text_at(head, key));
        }
    }
}

/* Frees `differences`, which is NULL if there are none. */
static bool warn_of(tl_comparison *comparison, const char *what, const char *name,
                    const char *differences) {
    const bool ok =
        !differences || tl_comparison_warn(comparison, "%s%s differs: %s", what, name, differences);
    free((char *)differences);
    return ok;
}

static bool warn_of_machine(const tl_run *base, const tl_run *head, tl_comparison *comparison) {
    const char *differences = NULL;
    tl_text_add_differences(&differences, base->hardware, head->hardware);
    if (!differences) add_difference(&differences, "name", base->machine, head->machine);
    return warn_of(comparison, "the machine", "", differences);
}

static bool warn_of_environment(const tl_run *base, const tl_run *head, tl_comparison *comparison) {
    const char *differences = NULL;
    add_difference(&differences, "Trueline", base->version, head->version);
    if (base->seed != head->seed)
        tl_text_add(&differences, "seed (%" PRIu64 ", then %" PRIu64 ")", base->seed, head->seed);
    tl_text_add_differences(&differences, base->environment, head->environment);
    return warn_of(comparison, "the environment", "", differences);
}

static bool warn_of_backend(const tl_run_backend *base, const tl_run *head_run,
                            tl_comparison *comparison) {
    const size_t index = tl_run_find_backend(head_run, base->name);
    if (index == head_run->backend_count) return true;
    const tl_run_backend *head = &head_run->backends[index];
    const char *differences = NULL;
    add_difference(&differences, "absence", base->absent, head->absent);
    if (!differences) {
        add_difference(&differences, "device", base->device, head->device);
        tl_text_add_differences(&differences, base->properties, head->properties);
    }
    return warn_of(comparison, "back end ", base->name, differences);
}

static bool warn_if_incomplete(const tl_run_side *side, tl_comparison *comparison) {
    return side->run->complete ||
           tl_comparison_warn(comparison, "%s stopped early, and may lack cases", side->name);
}

bool tl_warn_of_circumstances(const tl_run_side *base, const tl_run_side *head,
                              tl_comparison *comparison) {
    const bool unlike = base->backend && strcmp(base->backend, head->backend) != 0;
    const bool one_run = strcmp(base->run->uuid, head->run->uuid) == 0;
    comparison->interleaved = one_run && unlike;
    bool ok = comparison->interleaved ||
              tl_comparison_warn(comparison, "the runs were not interleaved, so a change in the "
                                             "machine looks like one in the code; 'trueline gate' "
                                             "tells them apart");
    if (ok && one_run && !unlike)
        ok = tl_comparison_warn(comparison, "both sides come from the same run");
    ok = ok && warn_if_incomplete(base, comparison) && warn_if_incomplete(head, comparison) &&
         warn_of_machine(base->run, head->run, comparison) &&
         warn_of_environment(base->run, head->run, comparison);
    for (size_t i = 0; ok && !unlike && i < base->run->backend_count; i++)
        if (!base->backend || strcmp(base->backend, base->run->backends[i].name) == 0)
            ok = warn_of_backend(&base->run->backends[i], head->run, comparison);
    return ok;
}
