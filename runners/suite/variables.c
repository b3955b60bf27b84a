/* `vars`, --set and ${name}. */
#include "reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 200 };

/* Copies the NAME of "NAME=VALUE". One that is too long stays too long to name a variable. */
static void copy_name(const char *assignment, char name[MAX_NAME + 2]) {
    snprintf(name, MAX_NAME + 2, "%.*s", (int)strcspn(assignment, "="), assignment);
}

bool tl_suite_declares(const tl_suite *suite, const char *assignment) {
    char typed[MAX_NAME + 2];
    copy_name(assignment, typed);
    for (const char *const *name = suite->vars; *name; name++)
        if (tl_same_name(typed, *name)) return true;
    return false;
}

static const tl_entry *assigned_variable(const tl_node *vars, const char *assignment) {
    char name[MAX_NAME + 2];
    copy_name(assignment, name);
    return tl_node_find(vars, name);
}

bool tl_node_mentions(const tl_node *node, const char *name) {
    if (!node->has_dollar) return false;
    for (size_t i = 0; i < node->count; i++)
        if (tl_node_mentions(node->entries[i].value, name)) return true;
    if (node->kind != TL_NODE_TEXT) return false;
    const size_t length = strlen(name);
    for (const char *at = strstr(node->text, "${"); at; at = strstr(at + 1, "${"))
        if (strncmp(at + 2, name, length) == 0 && (at[2 + length] == '}' || at[2 + length] == '.'))
            return true;
    return false;
}

static const tl_node *find_variable(tl_reader *r, tl_row *row, const char *name) {
    const tl_entry *entry = row ? tl_node_find_exact(row->values, name) : NULL;
    if (!entry) return tl_map_find(r->vars, name);
    row->used[entry - row->values->entries] = true;
    return entry->value;
}

static void offer_keys(const tl_node *map, tl_suggestion *suggestion) {
    for (size_t i = 0; map->kind == TL_NODE_MAP && i < map->count; i++)
        tl_suggest_offer(suggestion, map->entries[i].key);
}

/* `path` is "name" or "name.key.key", and is cut at its dots. */
static bool look_up(tl_reader *r, const tl_entry *at, tl_row *row, char *path,
                    const tl_node **value) {
    tl_suggestion suggestion = {.typed = strsep(&path, ".")};
    *value = find_variable(r, row, suggestion.typed);
    if (!*value) {
        if (row) offer_keys(row->values, &suggestion);
        for (const char *const *name = r->suite->vars; *name; name++)
            tl_suggest_offer(&suggestion, *name);
        tl_suggest_error(&suggestion, "variable", r->err);
        if (!suggestion.all[0])
            snprintf(r->err->remedy, sizeof r->err->remedy,
                     "declare it under vars, or write $${ for a literal ${");
        return tl_fail_located(r, at->value->line, at->key);
    }
    while (path) {
        suggestion.typed = strsep(&path, ".");
        const tl_entry *member = tl_node_find_exact(*value, suggestion.typed);
        if (!member) {
            offer_keys(*value, &suggestion);
            return tl_refuse_unknown(r, at->value->line, at->key, &suggestion, "key of a variable");
        }
        *value = member->value;
    }
    return true;
}

/* Reads the ${name} at `*cursor` and steps past it. */
static bool read_reference(tl_reader *r, const tl_entry *at, tl_row *row, const char **cursor,
                           const tl_node **value) {
    const char *name = *cursor + 2;
    const size_t length = strcspn(name, "{}");
    if (name[length] != '}' || length > MAX_NAME)
        return tl_refuse_value(r, at, "write ${name}, or $${ for a literal ${",
                               "'%.40s' is not a variable", *cursor);
    char path[MAX_NAME + 1];
    snprintf(path, sizeof path, "%.*s", (int)length, name);
    *cursor = name + length + 1;
    return look_up(r, at, row, path, value) &&
           tl_count_expansion(r, at->value->line, (*value)->weight);
}

static bool write_substituted(tl_reader *r, const tl_entry *at, tl_row *row, FILE *out) {
    for (const char *cursor = at->value->text; *cursor;) {
        const tl_node *value;
        if (strncmp(cursor, "$${", 3) == 0) {
            fputs("${", out);
            cursor += 3;
        } else if (strncmp(cursor, "${", 2) != 0) {
            fputc_unlocked(*cursor, out);
            cursor++;
        } else if (!read_reference(r, at, row, &cursor, &value)) {
            return false;
        } else if (value->kind != TL_NODE_TEXT) {
            return tl_refuse_value(r, at, "such a variable must be the whole value",
                                   "a list or map cannot be part of the text '%.100s'",
                                   at->value->text);
        } else {
            fputs(value->text, out);
        }
    }
    return true;
}

static const tl_node *substitute_text(tl_reader *r, const tl_entry *at, tl_row *row) {
    const char *cursor = at->value->text, *close = strchr(cursor, '}');
    if (strncmp(cursor, "${", 2) == 0 && close && !close[1]) { /* Alone, it keeps its type. */
        const tl_node *value;
        tl_node *copy = tl_arena_array(r->scratch, 1, sizeof *copy, r->err);
        if (!copy || !read_reference(r, at, row, &cursor, &value)) return NULL;
        *copy = *value;
        copy->line = at->value->line;
        return copy;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    bool ok = out ? write_substituted(r, at, row, out) : tl_fail_memory(r->err);
    if (out && fclose(out) != 0) ok = tl_fail_memory(r->err);
    const tl_node *node = ok ? tl_text_node(r, text, length, at->value->line) : NULL;
    free(text);
    return node;
}

static const tl_node *substitute_entries(tl_reader *r, const tl_entry *at, tl_row *row) {
    const tl_node *from = at->value;
    tl_node *node = tl_collection_node(r, from->kind, from->count, from->line);
    if (!node) return NULL;
    for (; node->count < from->count; node->count++) {
        const tl_entry *entry = &from->entries[node->count];
        const tl_entry named = entry->key ? *entry : tl_list_item(at, node->count);
        if (!tl_substitute(r, &named, row, &node->entries[node->count])) return NULL;
        node->entries[node->count].key = entry->key;
    }
    if (node->kind == TL_NODE_MAP && !tl_node_sort_keys(r, node, false)) return NULL;
    return tl_node_measure(r, node) ? node : NULL;
}

bool tl_substitute(tl_reader *r, const tl_entry *entry, tl_row *row, tl_entry *result) {
    *result = *entry;
    if (!entry->value->has_dollar) return true;
    result->value = entry->value->kind == TL_NODE_TEXT ? substitute_text(r, entry, row)
                                                       : substitute_entries(r, entry, row);
    if (result->value) tl_learn_secrets_in(entry->key ? entry->key : "", result->value);
    return result->value != NULL;
}

static const tl_node *given_text(tl_reader *r, const char *text, size_t length, int line) {
    tl_node *node = tl_text_node(r, text, length, line);
    if (node) node->unquoted = length > 0;
    return node;
}

/* A variable that was declared as a list takes values separated by commas. */
static const tl_node *given_value(tl_reader *r, const tl_entry *declared, const char *text) {
    if (declared->value->kind != TL_NODE_LIST)
        return given_text(r, text, strlen(text), declared->line);
    tl_node *list = tl_collection_node(r, TL_NODE_LIST, strlen(text), declared->line);
    if (!list) return NULL;
    while (*text) {
        const size_t length = strcspn(text, ",");
        const tl_node *item = given_text(r, text, length, declared->line);
        if (!item) return NULL;
        list->entries[list->count++] = (tl_entry){.value = item, .line = declared->line};
        text += length + (text[length] == ',');
    }
    return tl_node_measure(r, list) ? list : NULL;
}

static bool define(tl_reader *r, const tl_node *vars, const tl_entry *declared) {
    if (!declared->key[0] || strpbrk(declared->key, ".={}") || strlen(declared->key) > MAX_NAME)
        return tl_refuse(r, declared->line, "vars", "use letters, digits, '-' and '_'",
                         "'%.100s' cannot name a variable", declared->key);
    tl_entry defined;
    if (!tl_substitute(r, declared, NULL, &defined)) return false;
    for (size_t i = 0; i < r->options->set_count; i++) {
        const char *assignment = r->options->set[i];
        if (assigned_variable(vars, assignment) != declared) continue;
        defined.value = given_value(r, &defined, strchr(assignment, '=') + 1);
        if (!defined.value) return false;
    }
    tl_learn_secrets_in(declared->key, defined.value);
    return tl_map_put(r->vars, declared->key, defined.value, r->err);
}

static bool check_assignment(tl_reader *r, const tl_node *vars, const char *assignment) {
    if (!strchr(assignment, '='))
        return tl_fail(r->err, TL_E_INPUT, "write --set NAME=VALUE", "--set %s has no value",
                       assignment);
    const char *name = tl_arena_text(r->scratch, assignment, strcspn(assignment, "="), r->err);
    if (!name) return false;
    if (r->options->ignore_undeclared || assigned_variable(vars, assignment)) return true;
    tl_suggestion suggestion = {.typed = name};
    offer_keys(vars, &suggestion);
    tl_suggest_error(&suggestion, "variable", r->err);
    if (!vars->count) snprintf(r->err->remedy, sizeof r->err->remedy, "declare it under vars");
    return tl_fail_within(r->err, "%s: --set", r->suite->path);
}

bool tl_read_vars(tl_reader *r, const tl_entry *entry) {
    if (entry && !tl_expect(r, entry, TL_NODE_MAP)) return false;
    const tl_node *vars = entry ? entry->value : &tl_empty_map;
    const char **names = tl_arena_array(r->suite->arena, vars->count + 1, sizeof *names, r->err);
    r->vars = tl_arena_map(r->scratch, r->err);
    if (!names || !r->vars) return false;
    r->suite->vars = names;
    for (size_t i = 0; i < r->options->set_count; i++)
        if (!check_assignment(r, vars, r->options->set[i])) return false;
    for (size_t i = 0; i < vars->count; i++) {
        if (!define(r, vars, &vars->entries[i])) return false;
        names[i] = tl_keep(r, vars->entries[i].key);
        if (!names[i]) return false;
    }
    return true;
}
