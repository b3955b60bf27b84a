/* Cases of the workload kernel: their Python functions, and the keys that `inputs` gets. */
#include "reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tl_function_file(const char *function, char *file, size_t capacity) {
    const char *colon = strrchr(function, ':');
    const bool has_name = colon && colon - function >= 3 && strncmp(colon - 3, ".py", 3) == 0;
    snprintf(file, capacity, "%.*s",
             (int)(has_name ? (size_t)(colon - function) : strlen(function)), function);
}

const tl_attr_spec *tl_declared_param(const tl_workload *workload, const char *name) {
    for (const tl_attr_spec *spec = workload->params; spec && spec->name; spec++)
        if (tl_same_name(name, spec->name)) return spec;
    return NULL;
}

/* A whole number is kept as one, so that it can be plotted and shrunk. Python reads the rest. */
static bool set_argument(tl_reader *r, tl_suite_case *c, const tl_entry *entry) {
    if (entry->value->kind != TL_NODE_TEXT)
        return tl_refuse_value(r, entry,
                               "move several values under 'matrix', or quote a Python literal",
                               "expected one value");
    const char *text = entry->value->text;
    const long long number = strtoll(text, NULL, 10);
    char written[24];
    snprintf(written, sizeof written, "%lld", number);
    if (strcmp(written, text) == 0) return tl_attrs_set_int(c->params, entry->key, number, r->err);
    return tl_attrs_set_text(c->params, entry->key, text, r->err);
}

static bool is_argument(const tl_suite_case *c, const char *key) {
    return !tl_key_find(tl_case_keys, key) && !tl_declared_param(c->workload, key);
}

bool tl_read_arguments(tl_reader *r, tl_suite_case *c, const tl_node *keys, tl_row *row) {
    for (const tl_entry *key = keys->entries; key < keys->entries + keys->count; key++) {
        tl_entry entry;
        if (is_argument(c, key->key) &&
            !(tl_substitute(r, key, row, &entry) && set_argument(r, c, &entry)))
            return false;
    }
    for (size_t i = 0; i < row->values->count; i++) {
        const tl_entry *axis = &row->values->entries[i];
        if (is_argument(c, axis->key) && !set_argument(r, c, axis)) return false;
    }
    return true;
}
