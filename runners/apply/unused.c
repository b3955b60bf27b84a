#include "runners/apply/unused.h"
#include "engine/ops/optimizers/optimizer.h"
#include "runners/host/progress.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 5, MOST_ALIASES = 5 };

/* What other libraries call the optional inputs. An operation of NULL stands for the optimizers. */
static const struct {
    const char *op, *input, *aliases[MOST_ALIASES];
} optional[] = {{"attention", "attn_mask", {"*mask*", "*bias*"}},
                {"attention", "lengths", {"*length*", "*len", "*lens*"}},
                {"attention", "pages", {"*page*", "block_table*"}},
                {"attention", "documents", {"doc*", "segment*"}},
                {"rope", "positions", {"*pos*"}},
                {"linear", "bias", {"*bias*", "b"}},
                {"layer_norm", "weight", {"*weight*", "gamma", "w", "scale"}},
                {"layer_norm", "bias", {"*bias*", "beta", "b"}},
                {"gather", "index1", {"index?*"}},
                {NULL, "lr", {"lr", "learning_rate"}},
                {NULL, "grad_scale", {"grad_scal*", "loss_scale", "scale"}},
                {NULL, "found_inf", {"found_inf*"}}};

void tl_unused_add(tl_unused *unused, const char *name) {
    const size_t used = strlen(unused->names);
    if (++unused->count > MOST_LISTED) return;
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

/* The absent input that a tensor of this name was meant to be, or NULL. */
static const char *meant_input(const tl_op_def *def, const tl_case *c, const char *name) {
    for (size_t i = 0; i < TL_COUNT(optional); i++) {
        const char *op = optional[i].op, *const *aliases = optional[i].aliases;
        if (!(op ? strcmp(op, def->name) == 0 : tl_is_optimizer(def)) ||
            tl_case_find(c, optional[i].input))
            continue;
        for (size_t a = 0; a < MOST_ALIASES && aliases[a]; a++)
            if (fnmatch(aliases[a], name, FNM_CASEFOLD) == 0) return optional[i].input;
    }
    return NULL;
}

static bool check_intent(const tl_op_def *def, const tl_case *c, const char *name, tl_error *err) {
    char remedy[sizeof err->remedy] = "";
    const char *input = meant_input(def, c, name);
    if (input) snprintf(remedy, sizeof remedy, "name it '%s', or take it out of the file", input);
    for (const tl_attr_spec *spec = def->attrs; !*remedy && spec && spec->name; spec++)
        if (strcasecmp(spec->name, name) == 0)
            snprintf(remedy, sizeof remedy,
                     "give %s=VALUE on the command line, and take it out of the file", spec->name);
    return !*remedy ||
           tl_fail(err, TL_E_INPUT, remedy, "the tensor '%.100s' would be ignored", name);
}

bool tl_unused_check(const tl_op_def *def, const tl_tensor_list *file, const tl_case *c,
                     bool strict, tl_error *err) {
    tl_unused unused = {.reader = def->name};
    const size_t count = tl_tensor_list_count(file);
    if (count == tl_tensor_list_count(c->inputs) && count == 1) return true; /* By any name. */
    for (size_t i = 0; i < count; i++) {
        const char *name = tl_tensor_list_name(file, i);
        if (tl_case_find(c, name)) continue;
        if (strict && !check_intent(def, c, name, err)) return false;
        tl_unused_add(&unused, name);
    }
    tl_unused_warn(&unused);
    return true;
}
