/* Cases that are programs: their words, and their members. */
#include "reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool tl_is_external_key(const tl_workload *workload, const char *key) {
    return workload->kind == TL_WORKLOAD_EXTERNAL &&
           (strcmp(key, "run") == 0 || strcmp(key, "prepare") == 0 || strcmp(key, "env") == 0 ||
            strcmp(key, "files") == 0);
}

/* The parameter holds the words as written, which are the same on both sides of a gate. */
static bool set_text(tl_reader *r, tl_suite_case *c, const tl_entry *entry) {
    const tl_node *node = entry->value;
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return tl_fail_memory(r->err);
    if (node->kind == TL_NODE_TEXT) fputs(node->text, out);
    for (size_t i = 0; i < node->count; i++) {
        const tl_entry *item = node->kind == TL_NODE_MAP ? node->by_key[i] : &node->entries[i];
        fprintf(out, "%s%s%s%s", i ? " " : "", item->key ? item->key : "", item->key ? "=" : "",
                item->value->text);
    }
    const bool ok = fclose(out) == 0 ? tl_attrs_set_text(c->params, entry->key, text, r->err)
                                     : tl_fail_memory(r->err);
    free(text);
    return ok;
}

static bool read_files(tl_reader *r, tl_suite_case *c, const tl_entry *entry) {
    const char **files;
    if (!tl_read_words(r, entry, &files)) return false;
    if (!files[0])
        return tl_refuse_value(r, entry, "write files: [build/program]", "the list is empty");
    c->run = files;
    return set_text(r, c, entry);
}

bool tl_read_external_key(tl_reader *r, tl_suite_case *c, const tl_entry *entry) {
    if (strcmp(entry->key, "env") == 0)
        return tl_read_env(r, entry, &c->env) && set_text(r, c, entry);
    if (strcmp(entry->key, "files") == 0) return read_files(r, c, entry);
    tl_entry list = *entry;
    if (entry->value->kind == TL_NODE_TEXT && !strchr(entry->value->text, ' '))
        list.value = tl_list_of_one(r, entry);
    if (!list.value) return false;
    return tl_read_command(r, &list, strcmp(entry->key, "run") == 0 ? &c->run : &c->prepare) &&
           set_text(r, c, &list);
}

bool tl_suite_leave_whole(tl_suite *suite, tl_suite_case *c, const tl_error *why, tl_error *err) {
    tl_error *kept = tl_arena_array(suite->arena, 1, sizeof *kept, err);
    if (!kept) return false;
    *kept = *why;
    c->unexpanded = kept;
    return true;
}

static size_t count_members(json_object *members, size_t index) {
    json_object *names = json_object_array_get_idx(members, index);
    return names ? json_object_array_length(names) : 0;
}

/* `whole` is the case's name, or NULL if it has none. */
static const char *identity_of(tl_suite *suite, const char *whole, const char *member,
                               tl_error *err) {
    const char *identity =
        tl_arena_print(suite->arena, err, "%s%s%s", whole ? whole : "", whole ? "/" : "", member);
    return identity ? tl_masked_name(suite, identity, err) : NULL;
}

static bool list_former_names(tl_suite *suite, const tl_suite_case *whole, const char *former,
                              tl_suite_case *c, tl_error *err) {
    size_t count = 0;
    while (whole->formerly && whole->formerly[count]) count++;
    if (!count && !former) return true;
    const char **names = tl_arena_array(suite->arena, count + 2, sizeof *names, err);
    if (!names) return false;
    for (size_t i = 0; i < count; i++) {
        names[i] = identity_of(suite, whole->formerly[i], c->member, err);
        if (!names[i]) return false;
    }
    c->formerly = names;
    if (!former) return true;
    names[count] = identity_of(suite, whole->named ? whole->identity : NULL, former, err);
    return names[count] != NULL;
}

static bool make_member(tl_suite *suite, const tl_suite_case *whole, json_object *entry,
                        tl_suite_case *c, tl_error *err) {
    const bool has_former = json_object_is_type(entry, json_type_array);
    json_object *name = has_former ? json_object_array_get_idx(entry, 0) : entry;
    json_object *former = has_former ? json_object_array_get_idx(entry, 1) : NULL;
    *c = *whole;
    c->member = tl_arena_print(suite->arena, err, "%s", json_object_get_string(name));
    if (!c->member) return false;
    c->identity = identity_of(suite, whole->named ? whole->identity : NULL, c->member, err);
    return c->identity && list_former_names(suite, whole, json_object_get_string(former), c, err);
}

static bool check_unique(tl_suite *suite, const tl_suite_case *cases, size_t count, tl_error *err) {
    tl_map *seen = tl_arena_map(suite->arena, err);
    for (const tl_suite_case *c = cases; seen && c < cases + count; c++) {
        const tl_suite_case *earlier = tl_map_find(seen, c->identity);
        if (earlier)
            return tl_fail(err, TL_E_INPUT, "give each program a 'name' of its own",
                           "%s:%d: duplicate case '%.300s', also from line %d", c->file, c->line,
                           c->identity, earlier->line);
        if (!tl_map_put(seen, c->identity, c, err)) return false;
    }
    return seen != NULL;
}

bool tl_suite_split(tl_suite *suite, json_object *members, tl_error *err) {
    size_t total = 0;
    for (size_t i = 0; i < suite->case_count; i++)
        total += count_members(members, i) ? count_members(members, i) : 1;
    if (total > TL_MAX_CASES)
        return tl_fail(err, TL_E_INPUT, "filter its programs' cases, or split the suite",
                       "%s has more than %d cases", suite->path, TL_MAX_CASES);
    tl_suite_case *cases = tl_arena_array(suite->arena, total, sizeof *cases, err), *next = cases;
    if (!cases) return false;
    for (size_t i = 0; i < suite->case_count; i++) {
        json_object *names = json_object_array_get_idx(members, i);
        if (!count_members(members, i)) *next++ = suite->cases[i];
        for (size_t k = 0; k < count_members(members, i); k++) {
            if (!make_member(suite, &suite->cases[i], json_object_array_get_idx(names, k), next,
                             err))
                return false;
            next++;
        }
    }
    if (!check_unique(suite, cases, total, err)) return false;
    suite->cases = cases;
    suite->case_count = total;
    return tl_check_former_names(suite, err);
}
