/* Learns the secrets that a suite holds, before any of it is quoted or stored. */
#include "results/secrets/secrets.h"
#include "reader.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A list may be a command, in which the program says what a flag such as `-u` means. */
static void learn_command(const tl_node *list) {
    char *line;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out) abort();
    for (const tl_entry *entry = list->entries; entry < list->entries + list->count; entry++)
        if (!entry->key && entry->value->kind == TL_NODE_TEXT)
            fprintf(out, "%s ", entry->value->text);
    if (fclose(out) != 0) abort();
    tl_secrets_learn_text(line);
    free(line);
}

void tl_learn_secrets_in(const char *key, const tl_node *node) {
    if (node->count > 1) learn_command(node);
    if (node->kind == TL_NODE_TEXT) tl_secrets_learn(key, node->text);
    const char *previous = NULL;
    for (size_t i = 0; i < node->count; i++) {
        const tl_entry *entry = &node->entries[i];
        const char *word =
            !entry->key && entry->value->kind == TL_NODE_TEXT ? entry->value->text : NULL;
        if (word) tl_secrets_learn_word(previous, word);
        previous = word;
        tl_learn_secrets_in(entry->key ? entry->key : key, entry->value);
    }
}

const char *tl_masked_name(tl_suite *suite, const char *name, tl_error *err) {
    if (!tl_holds_secret(name)) return name;
    char *masked = tl_arena_text(suite->arena, name, strlen(name), err);
    if (masked) tl_mask(masked);
    return masked;
}
