/* Learns the secrets that a suite holds, before any of it is quoted or stored. */
#include "results/secrets/secrets.h"
#include "reader.h"
#include <string.h>

void tl_learn_secrets_in(const char *key, const tl_node *node) {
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
