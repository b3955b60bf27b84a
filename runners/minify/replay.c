/* The command that replays a shrunken case. */
#include "engine/ops/optimizers/optimizer.h"
#include "runners/host/quote.h"
#include "runners/minify/suspect.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static TL_PRINTF(2, 3) void add_word(FILE *out, const char *format, ...) {
    char *word;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&word, format, args);
    va_end(args);
    if (length < 0) return;
    fputc(' ', out);
    tl_write_quoted(word, out);
    free(word);
}

static bool needs_suite(const tl_suite *suite, const tl_suite_backend *backend) {
    if (backend->kind == TL_SUITE_BUILT_IN && !backend->env[0] && !backend->device_index &&
        strcmp(backend->name, backend->module) == 0)
        return false;
    for (size_t i = 0; i < suite->backend_count; i++)
        if (&suite->backends[i] == backend) return true;
    return false;
}

static void add_backend(FILE *out, const tl_suspect *suspect, const tl_options *options) {
    const tl_suite *suite = suspect->c->suite;
    add_word(out, "--backend=%s", suspect->backend->name);
    const int threads = suspect->c->record.spec->settings.threads;
    if (threads != 1) add_word(out, "--threads=%d", threads);
    if (!needs_suite(suite, suspect->backend)) return;
    add_word(out, "--suite=%s", suite->path);
    for (const char *const *assignment = options->set.at; *assignment; assignment++)
        if (tl_suite_declares(suite, *assignment)) add_word(out, "--set=%s", *assignment);
}

/* `apply` finds several inputs by the names that the operation gives them. */
static bool can_replay(const tl_case *c, const json_object *step) {
    json_object *inputs = tl_json_member(step, "inputs");
    if (tl_json_length(c->steps) != 1 || tl_json_member(step, "blocks")) return false;
    const tl_op_def *def = tl_op_def_find(tl_json_string(step, "op"), &(tl_error){0});
    if (tl_json_length(tl_json_member(step, "in_place"))) return def && tl_is_optimizer(def);
    if (!def || tl_tensor_list_count(c->inputs) == 1) return true;
    for (size_t i = 0; i < tl_json_length(inputs) && def->inputs[i]; i++)
        if (strcmp(def->inputs[i], json_object_get_string(json_object_array_get_idx(inputs, i))) !=
            0)
            return false;
    return true;
}

char *tl_replay_command(const tl_suspect *suspect, const tl_case *c, const char *path,
                        const tl_options *options) {
    const json_object *step = json_object_array_get_idx(c->steps, 0);
    char *text = NULL;
    size_t length;
    FILE *out = can_replay(c, step) ? open_memstream(&text, &length) : NULL;
    if (!out) return NULL;
    tl_write_quoted(options->argv[0], out);
    add_word(out, "apply");
    add_word(out, "%s", tl_json_string(step, "op"));
    add_word(out, "--in=%s", path);
    const char *ending = strrchr(path, '.');
    add_word(out, "--out=%.*s-out%s", (int)(ending - path), path,
             strcmp(ending, ".safetensors") == 0 ? ending : ".npz");
    json_object_object_foreach(tl_json_member(step, "attrs"), name, value)
        add_word(out, "%s=%s", name, json_object_get_string(value));
    add_backend(out, suspect, options);
    fclose(out);
    return text;
}
