#include "runners/apply/unused.h"
#include "runners/case/operands.h"
#include "runners/host/progress.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 5 };

void tl_unused_add(tl_unused *unused, const char *name) {
    const size_t used = strlen(unused->names);
    unused->count++;
    if (unused->count > MOST_LISTED) return;
    snprintf(unused->names + used, sizeof unused->names - used, "%s'%.44s'", used ? ", " : "",
             name);
}

void tl_unused_warn(const tl_unused *unused) {
    char more[48] = "";
    if (unused->count > MOST_LISTED)
        snprintf(more, sizeof more, " and %zu more", unused->count - MOST_LISTED);
    if (unused->count)
        tl_progress_say(&(tl_progress){0}, "trueline: warning: %s does not use %s%s",
                        unused->reader, unused->names, more);
}

static bool looks_like(const char *name, const char *patterns) {
    char pattern[64];
    for (int used; sscanf(patterns, "%63s%n", pattern, &used) == 1; patterns += used)
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0) return true;
    return false;
}

/* Refuses a tensor whose name shows that it was meant for an absent input or for an attribute. */
static bool check_intent(const tl_op_def *def, const tl_tensor_list *file, const char *name,
                         tl_error *err) {
    char remedy[sizeof err->remedy] = "";
    for (const tl_lookalike *like = def->lookalikes; !*remedy && like && like->input; like++)
        if (!tl_tensor_list_find(file, like->input) && looks_like(name, like->patterns))
            snprintf(remedy, sizeof remedy, "name it '%s', or take it out of the file",
                     like->input);
    for (const tl_attr_spec *spec = def->attrs; !*remedy && spec && spec->name; spec++)
        if (strcasecmp(spec->name, name) == 0)
            snprintf(remedy, sizeof remedy,
                     "give %s=VALUE on the command line, and take it out of the file", spec->name);
    return !*remedy ||
           tl_fail(err, TL_E_INPUT, remedy, "the tensor '%.100s' would be ignored", name);
}

bool tl_unused_check(const tl_op_def *def, const tl_tensor_list *file, const tl_case *c,
                     tl_error *err) {
    /* The file for an operation of one input is often a whole data set, with any names in it. */
    const bool strict = tl_count_names(def->inputs) != 1;
    tl_unused unused = {.reader = def->name};
    const size_t count = tl_tensor_list_count(file);
    if (count == tl_tensor_list_count(c->inputs) && count == 1) return true; /* By any name. */
    for (size_t i = 0; i < count; i++) {
        const char *name = tl_tensor_list_name(file, i);
        if (tl_case_find(c, name)) continue;
        if (strict && !check_intent(def, file, name, err)) return false;
        tl_unused_add(&unused, name);
    }
    tl_unused_warn(&unused);
    return true;
}
