/* The command that replays a shrunken case. */
#include "runners/case/operands.h"
#include "runners/host/quote.h"
#include "runners/minify/suspect.h"
#include "runners/workloads/kernel/kernel.h"
#include <stdlib.h>
#include <string.h>

static bool needs_suite(const tl_suite *suite, const tl_suite_backend *backend) {
    if (backend->kind == TL_SUITE_BUILT_IN && !backend->env[0] && !backend->device_index &&
        strcmp(backend->name, backend->module) == 0)
        return false;
    for (size_t i = 0; i < suite->backend_count; i++)
        if (&suite->backends[i] == backend) return true;
    return false;
}

static void add_backend(FILE *out, const tl_suspect *suspect) {
    const tl_suite *suite = suspect->c->suite;
    tl_write_word(out, "--backend=%s", suspect->backend->name);
    const int threads = suspect->c->record.spec->settings.threads;
    if (threads != 1) tl_write_word(out, "--threads=%d", threads);
    if (!needs_suite(suite, suspect->backend)) return;
    tl_write_word(out, "--suite=%s", suite->path);
    for (const char *const *assignment = suspect->request->suites.set; *assignment; assignment++)
        if (tl_suite_declares(suite, *assignment)) tl_write_word(out, "--set=%s", *assignment);
}

static TL_PRINTF(1, 2) void ignore_note(const char *format, ...) { (void)format; }

static bool has_names(const tl_tensor_list *list, const json_object *names) {
    if (tl_tensor_list_count(list) != tl_json_length(names)) return false;
    for (size_t i = 0; i < tl_json_length(names); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        if (strcmp(tl_tensor_list_name(list, i), name) != 0) return false;
    }
    return true;
}

/* Whether `apply` would find the step's own operands in a file of the case's inputs. */
static bool finds_operands(const tl_op_def *def, const tl_case *c, const json_object *step) {
    tl_error ignored;
    tl_named_operands named = {.given = c->inputs, .note = ignore_note};
    named.attrs = tl_wire_read_attrs(tl_json_member(step, "attrs"), &ignored);
    const bool is_alone = tl_tensor_list_count(c->inputs) == 1; /* Then any name will do. */
    const bool finds = named.attrs && tl_operands_find(&named, def, "", &ignored) &&
                       (is_alone || has_names(named.inputs, tl_json_member(step, "inputs"))) &&
                       has_names(named.in_place, tl_json_member(step, "in_place"));
    tl_operands_clear(&named);
    tl_attrs_free(named.attrs);
    return finds;
}

static bool can_replay(const tl_case *c, const json_object *step) {
    if (tl_json_length(c->steps) != 1 || tl_json_member(step, "blocks")) return false;
    const tl_op_def *def = tl_op_def_find(tl_json_string(step, "op"), &(tl_error){0});
    if (def) return finds_operands(def, c, step);
    /* A plug-in's definition is known only where the plug-in is loaded. */
    return tl_json_length(tl_json_member(step, "in_place")) == 0;
}

char *tl_replay_command(const tl_suspect *suspect, const tl_case *c, const char *path,
                        const char *trueline) {
    if (suspect->backend->kernel)
        return tl_kernel_replay_command(trueline, c->spec, suspect->backend, c->seed, path);
    const json_object *step = json_object_array_get_idx(c->steps, 0);
    char *text = NULL;
    size_t length;
    FILE *out = can_replay(c, step) ? open_memstream(&text, &length) : NULL;
    if (!out) return NULL;
    tl_write_quoted(trueline, out);
    tl_write_word(out, "apply");
    tl_write_word(out, "%s", tl_json_string(step, "op"));
    tl_write_word(out, "--in=%s", path);
    const char *ending = strrchr(path, '.');
    tl_write_word(out, "--out=%.*s-out%s", (int)(ending - path), path,
                  strcmp(ending, ".safetensors") == 0 ? ending : ".npz");
    json_object_object_foreach(tl_json_member(step, "attrs"), name, value)
        tl_write_word(out, "%s=%s", name, json_object_get_string(value));
    add_backend(out, suspect);
    fclose(out);
    return text;
}
