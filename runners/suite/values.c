/* Reading maps by a table of keys, and the kinds of value that several keys share. */
#include "reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const tl_key *tl_key_find(const tl_key *keys, const char *name) {
    for (; keys->name; keys++)
        if (tl_same_name(name, keys->name)) return keys;
    return NULL;
}

void tl_keys_offer(const tl_key *keys, tl_suggestion *suggestion) {
    for (; keys->name; keys++) tl_suggest_offer(suggestion, keys->name);
}

bool tl_read_keys(tl_reader *r, const tl_node *map, const tl_key *keys, void *target) {
    for (size_t i = 0; i < map->count; i++) {
        const tl_entry *entry = &map->entries[i];
        const tl_key *key = tl_key_find(keys, entry->key);
        if (!key) {
            tl_suggestion suggestion = {.typed = entry->key};
            tl_keys_offer(keys, &suggestion);
            return tl_refuse_unknown(r, entry->line, NULL, &suggestion, "key");
        }
        if (!tl_check_one_spelling(r, map, entry, key->name)) return false;
        if (key->read && !key->read(r, entry, (char *)target + key->offset)) return false;
    }
    return true;
}

/* A key with nothing after it passes as an empty list or map. */
bool tl_expect(tl_reader *r, const tl_entry *entry, tl_node_kind kind) {
    static const char *const names[] = {"one value", "a list", "a map"};
    static const char *const remedies[] = {"check the indentation",
                                           "write [a, b], or start each item's line with '- '",
                                           "write {key: value}, with a space after the colon"};
    if (tl_node_is_null(entry->value))
        return kind != TL_NODE_TEXT ||
               tl_refuse_value(r, entry, "give it one, or remove the key", "the value is missing");
    return entry->value->kind == kind ||
           tl_refuse_value(r, entry, remedies[kind], "expected %s, but found %s", names[kind],
                           names[entry->value->kind]);
}

tl_entry tl_list_item(const tl_entry *list, size_t index) {
    tl_entry item = list->value->entries[index];
    item.key = list->key;
    return item;
}

const char *tl_keep(tl_reader *r, const char *text) {
    return tl_arena_text(r->suite->arena, text, strlen(text), r->err);
}

/* Links are not resolved: a virtual environment's python is one. */
const char *tl_join_path(tl_arena *arena, const char *folder, const char *path, tl_error *err) {
    if (path[0] == '/') return tl_arena_text(arena, path, strlen(path), err);
    if (strncmp(path, "./", 2) == 0) path += 2;
    return tl_arena_print(arena, err, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
}

bool tl_word_as_bool(const char *text, bool *value) {
    *value = strcasecmp(text, "true") == 0;
    return *value || strcasecmp(text, "false") == 0;
}

bool tl_read_text(tl_reader *r, const tl_entry *entry, void *text) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char **kept = text;
    *kept = tl_keep(r, entry->value->text);
    return *kept != NULL;
}

bool tl_read_name(tl_reader *r, const tl_entry *entry, void *text) {
    if (!tl_read_text(r, entry, text)) return false;
    const char *name = entry->value->text;
    for (const char *c = name; *c; c++)
        if (iscntrl((unsigned char)*c))
            return tl_refuse_value(r, entry, "write it on one line",
                                   "the text holds a line break or another control character");
    return name[0] || tl_refuse_value(r, entry, "give it some, or remove the key", "no text");
}

/* A block of text ends with a line break, which would end up in tables. */
bool tl_read_reason(tl_reader *r, const tl_entry *entry, void *text) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *reason = entry->value->text;
    size_t length = strlen(reason);
    while (length && isspace((unsigned char)reason[length - 1])) length--;
    if (!length) return tl_refuse_value(r, entry, "say why the fault is expected", "no text");
    const char **kept = text;
    *kept = tl_arena_text(r->suite->arena, reason, length, r->err);
    return *kept != NULL;
}

bool tl_read_bool(tl_reader *r, const tl_entry *entry, void *value) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *text = entry->value->text;
    return tl_parse_truth(text, value) ||
           tl_refuse_value(r, entry, "write true or false", "'%.100s' is not a truth value", text);
}

bool tl_read_whole(tl_reader *r, const tl_entry *entry, uint64_t min, uint64_t max, uint64_t *out) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *text = entry->value->text;
    if (tl_parse_unsigned(text, out) && *out >= min && *out <= max) return true;
    return tl_refuse_value(r, entry, "",
                           "'%.100s' is not a whole number from %" PRIu64 " to %" PRIu64, text, min,
                           max);
}

bool tl_read_words(tl_reader *r, const tl_entry *entry, const char ***words) {
    const bool one = entry->value->kind == TL_NODE_TEXT;
    if (!one && !tl_expect(r, entry, TL_NODE_LIST)) return false;
    const size_t count = one ? 1 : entry->value->count;
    if (count == 0) return tl_refuse_value(r, entry, "fill it, or remove it", "the list is empty");
    *words = tl_arena_array(r->suite->arena, count + 1, sizeof **words, r->err);
    if (!*words) return false;
    for (size_t i = 0; i < count; i++) {
        const tl_entry item = one ? *entry : tl_list_item(entry, i);
        if (!tl_read_text(r, &item, &(*words)[i])) return false;
    }
    return true;
}

/* As in a shell, a program's name without a slash is left to PATH. */
bool tl_read_program(tl_reader *r, const tl_entry *entry, void *text) {
    const char **program = text;
    if (!tl_read_name(r, entry, program)) return false;
    if (strchr(*program, '/'))
        *program = tl_join_path(r->suite->arena, r->suite->code_folder, *program, r->err);
    return *program != NULL;
}

bool tl_read_command(tl_reader *r, const tl_entry *entry, void *words) {
    if (entry->value->kind != TL_NODE_LIST)
        return tl_refuse_value(r, entry,
                               "write it as [make, -j4], or [sh, -c, \"...\"] for a shell",
                               "a command is a list of arguments");
    const char **arguments;
    if (!tl_read_words(r, entry, &arguments)) return false;
    *(const char ***)words = arguments;
    const tl_entry program = tl_list_item(entry, 0);
    return tl_read_program(r, &program, &arguments[0]);
}
