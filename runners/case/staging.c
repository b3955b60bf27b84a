#include "runners/case/staging.h"
#include "runners/process/scratch.h"
#include <stdio.h>
#include <string.h>

bool tl_case_stage(tl_case *c, const char *stage, const tl_op *op, tl_error *err) {
    if (!tl_case_step(c, op, err)) return false;
    tl_json_set_text(json_object_array_get_idx(c->steps, tl_json_length(c->steps) - 1), "stage",
                     stage);
    return true;
}

const char *tl_case_file(tl_case *c, const char *ending, tl_error *err) {
    static unsigned made;
    char name[64], path[PATH_MAX];
    if (c->file) return c->file;
    snprintf(name, sizeof name, "case-%u.%s", made, ending);
    made++;
    if (!tl_scratch_path(name, path, err)) return NULL;
    c->file = strdup(path);
    if (!c->file) (void)tl_fail_memory(err);
    return c->file;
}

tl_case *tl_case_prelude(tl_case *c, const char *backend, tl_error *err) {
    c->prelude = tl_case_new(c->params, c->seed, err);
    if (!c->prelude) return NULL;
    c->prelude_backend = backend;
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++)
        if (!tl_tensor_list_add_view(c->prelude->inputs, tl_tensor_list_name(c->inputs, i),
                                     tl_tensor_list_at(c->inputs, i), err))
            return NULL;
    return c->prelude;
}
