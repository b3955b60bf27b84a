/* From `cases` and `defaults` to planned cases. All matrices are counted before any case is made,
 * so that a suite past the limit is refused at once. */
#include "reader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_TIMEOUT_SECONDS = 60 };

/* One item of `cases`, which its matrix makes into many. */
typedef struct pattern {
    const tl_node *keys;
    int line;
    tl_matrix *matrix;
    struct pattern *next;
} pattern;

typedef struct workload_use {
    const tl_workload *workload;
    tl_attrs *initial;
    tl_attrs *planned; /* The defaults with words such as "auto" decided, or NULL. */
    struct workload_use *next;
} workload_use;

typedef struct expansion {
    tl_reader *r;
    const tl_node *defaults;
    pattern *patterns, **patterns_end;
    size_t count;
    workload_use *workloads;
    tl_map *identities; /* As the file has them. */
    tl_map *overridden; /* As --threads makes them. */
    tl_entry default_tolerance;

    const pattern *pattern; /* The case in hand. */
    tl_row row;
} expansion;

static void offer_params(const tl_workload *workload, tl_suggestion *suggestion) {
    for (const tl_attr_spec *spec = workload->params; spec && spec->name; spec++)
        tl_suggest_offer(suggestion, spec->name);
}

/* An axis N that the case uses as ${N} is a name of the user's own, and not the parameter n. */
static bool is_own_name(const expansion *x, const tl_entry *axis, const char *key) {
    if (strcmp(axis->key, key) == 0) return false;
    return tl_node_mentions(x->pattern->keys, axis->key) ||
           tl_node_mentions(x->defaults, axis->key);
}

/* The matrix overrides the case, which overrides the defaults. `entry->value` may end as NULL. */
static bool look_up(expansion *x, const char *key, tl_entry *entry) {
    const tl_entry *found = tl_node_find(x->row.values, key);
    if (found && strcmp(found->key, key) != 0) {
        const size_t searched = x->pattern->keys->has_dollar ? x->pattern->keys->weight : 0;
        if (!tl_count_expansion(x->r, found->line, searched + x->defaults->weight)) return false;
        if (is_own_name(x, found, key)) found = NULL;
    }
    *entry = found ? *found : (tl_entry){0};
    if (!found) {
        found = tl_node_find(x->pattern->keys, key);
        if (!found) found = tl_node_find(x->defaults, key);
        if (!found) return true;
        if (!tl_substitute(x->r, found, &x->row, entry)) return false;
    }
    return tl_count_expansion(x->r, entry->line, entry->value->weight);
}

static bool refuse_missing_workload(expansion *x) {
    const tl_node *keys = x->pattern->keys;
    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->entries[i].key;
        if (strncasecmp(key, "wor", 3) == 0 || strcasestr(key, "load"))
            return tl_refuse(x->r, keys->entries[i].line, NULL, "did you mean 'workload'?",
                             "unknown key '%.100s'", key);
    }
    return tl_refuse(x->r, x->pattern->line, "cases", "'trueline list' shows the workloads",
                     "this case has no 'workload'");
}

/* NULL for a workload that cannot run on its defaults alone. */
static tl_attrs *plan_defaults(const tl_workload *workload) {
    tl_error ignored;
    tl_cost cost = {.size = sizeof cost};
    tl_attrs *params = tl_attrs_complete(NULL, workload->params, &ignored);
    if (params && workload->plan(params, &cost, &ignored)) return params;
    tl_attrs_free(params);
    return NULL;
}

static bool find_workload(expansion *x, const workload_use **result) {
    tl_reader *r = x->r;
    tl_entry entry;
    if (!look_up(x, "workload", &entry)) return false;
    if (!entry.value) return refuse_missing_workload(x);
    if (!tl_expect(r, &entry, TL_NODE_TEXT)) return false;
    const tl_workload *workload = r->options->find_workload(r->suite, entry.value->text, r->err);
    if (!workload) return tl_fail_located(r, entry.value->line, entry.key);
    for (*result = x->workloads; *result; *result = (*result)->next)
        if ((*result)->workload == workload) return true;

    workload_use *use = tl_arena_array(r->scratch, 1, sizeof *use, r->err);
    if (!use) return false;
    *use = (workload_use){workload, tl_attrs_new(), plan_defaults(workload), x->workloads};
    x->workloads = use;
    *result = use;
    if (!use->initial) return tl_fail_memory(r->err);
    for (const tl_attr_spec *spec = workload->params; spec && spec->name; spec++)
        if (spec->initial &&
            !tl_attrs_parse(use->initial, workload->params, spec->name, spec->initial, r->err))
            return tl_fail_within(r->err, "a default of the workload %s", workload->name);
    return true;
}

static bool read_settings(expansion *x, tl_suite_case *c) {
    c->settings = (tl_case_settings){.threads = 1,
                                     .timeout = USUAL_TIMEOUT_SECONDS,
                                     .threshold = TL_USUAL_THRESHOLD,
                                     .memory_threshold = TL_USUAL_MEMORY_THRESHOLD};
    for (const tl_key *key = tl_case_keys; key->name; key++) {
        if (!key->read) continue;
        tl_entry entry;
        if (!look_up(x, key->name, &entry)) return false;
        if (entry.value && !key->read(x->r, &entry, (char *)c + key->offset)) return false;
    }
    return true;
}

static bool is_among(const char *words, const char *text) {
    char word[TL_CHOICE];
    return words && tl_choice_find(words, text, word);
}

static void offer_words(const char *words, tl_suggestion *suggestion) {
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        char word[TL_CHOICE];
        const size_t length = strcspn(at, " ");
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        tl_suggest_offer(suggestion, word);
        at += length;
    }
}

/* Each name in a map of tolerances must be a figure of a workload from `first` up to `end`. */
static bool check_figures(tl_reader *r, const tl_entry *tolerance, const workload_use *first,
                          const workload_use *end) {
    if (!tolerance || !tolerance->value || tolerance->value->kind != TL_NODE_MAP) return true;
    for (size_t i = 0; i < tolerance->value->count; i++) {
        const tl_entry *entry = &tolerance->value->entries[i];
        tl_suggestion suggestion = {.typed = entry->key};
        const workload_use *use = first;
        while (use != end && use->workload->figures &&
               !is_among(use->workload->figures, entry->key)) {
            offer_words(use->workload->figures, &suggestion);
            use = use->next;
        }
        if (use != end) continue;
        if (!suggestion.all[0])
            return tl_refuse(r, entry->line, tolerance->key, "remove it",
                             "the workload has no error figures, so no '%.100s'", entry->key);
        return tl_refuse_unknown(r, entry->line, tolerance->key, &suggestion, "error figure");
    }
    return true;
}

/* A tolerance from `defaults` may be meant for another workload, so it is checked at the end. */
static bool check_tolerance(expansion *x, const workload_use *use) {
    tl_entry entry;
    if (!look_up(x, "tolerance", &entry)) return false;
    if (tl_node_find(x->row.values, "tolerance") || tl_node_find(x->pattern->keys, "tolerance"))
        return check_figures(x->r, &entry, use, use->next);
    if (entry.value) x->default_tolerance = entry;
    return true;
}

static bool set_path(tl_reader *r, tl_suite_case *c, const tl_attr_spec *spec,
                     const tl_entry *entry) {
    const char *written = entry->value->text;
    const char *path = tl_join_path(r->scratch, r->suite->folder, written, r->err);
    if (!path) return false;
    char file[PATH_MAX];
    tl_function_file(path, file, sizeof file);
    if (access(file, R_OK) != 0) {
        if (!spec->choices || strpbrk(written, "./"))
            return tl_refuse_value(r, entry, "relative paths start at the suite's folder",
                                   "cannot read %s: %s", file, strerror(errno));
        tl_suggestion suggestion = {.typed = written};
        offer_words(spec->choices, &suggestion);
        return tl_refuse_unknown(r, entry->value->line, entry->key, &suggestion, "value or file");
    }
    if (!c->written) c->written = tl_attrs_new();
    if (!c->written) return tl_fail_memory(r->err);
    return tl_attrs_set_text(c->written, spec->name, written, r->err) &&
           tl_attrs_set_text(c->params, spec->name, path, r->err);
}

static bool set_param(tl_reader *r, tl_suite_case *c, const tl_attr_spec *spec,
                      const tl_entry *entry) {
    if (tl_is_external_key(c->workload, spec->name)) {
        tl_entry respelled = *entry;
        respelled.key = spec->name;
        return tl_read_external_key(r, c, &respelled);
    }
    if (entry->value->kind == TL_NODE_LIST)
        return tl_refuse_value(r, entry, "to try several values, move the list under 'matrix'",
                               "expected one value, but found a list");
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *text = entry->value->text;
    const bool is_in_search_path = tl_is_interpreter(c->workload, spec->name) && !strchr(text, '/');
    if (spec->or_path && text[0] && !is_among(spec->choices, text) && !is_in_search_path)
        return set_path(r, c, spec, entry);
    return tl_attrs_parse(c->params, c->workload->params, spec->name, text, r->err) ||
           tl_fail_located(r, entry->value->line, NULL);
}

static bool read_params(expansion *x, tl_suite_case *c, const tl_attrs *initial) {
    c->params = tl_attrs_new();
    if (!c->params) return tl_fail_memory(x->r->err);
    for (const tl_attr_spec *spec = c->workload->params; spec && spec->name; spec++) {
        tl_entry entry;
        if (!look_up(x, spec->name, &entry)) return false;
        const tl_attr *usual = tl_attrs_find(initial, spec->name);
        if (!entry.value && !usual)
            return tl_refuse(x->r, c->line, spec->name, "add it to the case",
                             "the workload %s needs this key", c->workload->name);
        const bool is_set = entry.value ? set_param(x->r, c, spec, &entry)
                                        : tl_attrs_set(c->params, usual, x->r->err);
        if (!is_set) return false;
    }
    return c->workload->kind != TL_WORKLOAD_KERNEL ||
           tl_read_arguments(x->r, c, x->pattern->keys, &x->row);
}

/* Returns our spelling of a key that a case of this workload may have, or NULL. */
static const char *key_or_param(const tl_workload *workload, const char *typed) {
    const tl_key *key = tl_key_find(tl_case_keys, typed);
    if (key) return key->name;
    const tl_attr_spec *param = tl_declared_param(workload, typed);
    return param ? param->name : NULL;
}

/* A key of the matrix may also be there only for a ${name} to use. */
static bool check_keys(tl_reader *r, const tl_workload *workload, const tl_node *map,
                       const bool *used) {
    for (size_t i = 0; i < map->count; i++) {
        const tl_entry *entry = &map->entries[i];
        if (used && !used[i] && tl_same_name(entry->key, "matrix"))
            return tl_refuse(r, entry->line, entry->key, "remove it", "matrices do not nest");
        if (used && used[i]) continue;
        const char *name = key_or_param(workload, entry->key);
        if (name && !tl_check_one_spelling(r, map, entry, name)) return false;
        if (name || workload->kind == TL_WORKLOAD_KERNEL) continue;
        tl_suggestion suggestion = {.typed = entry->key};
        offer_params(workload, &suggestion);
        tl_keys_offer(tl_case_keys, &suggestion);
        if (used) tl_suggest_offer(&suggestion, "include");
        if (used) tl_suggest_offer(&suggestion, "exclude");
        return tl_refuse_unknown(r, entry->line, used ? "matrix" : NULL, &suggestion, "key");
    }
    return true;
}

static bool plan_case(tl_reader *r, tl_suite_case *c, const tl_attrs *initial) {
    c->cost.size = sizeof c->cost;
    if (!c->workload->plan || c->workload->plan(c->params, &c->cost, r->err)) return true;
    if (r->err->code != TL_E_MEMORY) r->err->code = TL_E_INPUT;
    return tl_fail_located(r, c->line, c->identity ? c->identity : tl_case_identity(r, c, initial));
}

/* Sets `*keep` to false for a case that --threads has made equal to an earlier one. */
static bool identify(expansion *x, tl_suite_case *c, const tl_attrs *initial, bool *keep) {
    tl_reader *r = x->r;
    const bool named = c->identity != NULL;
    c->named = named;
    c->identity =
        named ? tl_masked_name(r->suite, c->identity, r->err) : tl_case_identity(r, c, initial);
    if (!c->identity) return false;
    const pattern *earlier = tl_map_find(x->identities, c->identity);
    if (earlier)
        return tl_refuse(r, c->line, named ? "name" : "cases",
                         named ? "make the names differ; a name can hold ${axis}"
                               : "remove one, or give it a 'name'",
                         "duplicate case '%.300s', also from line %d", c->identity, earlier->line);
    if (!tl_map_put(x->identities, c->identity, x->pattern, r->err)) return false;
    *keep = true;
    if (r->options->threads <= 0) return true;
    /* It becomes another case, with another past. */
    if (!named && (c->settings.has_all_threads || c->settings.threads != r->options->threads))
        c->formerly = NULL;
    c->settings.has_all_threads = false;
    c->settings.threads = r->options->threads;
    if (!named) c->identity = tl_case_identity(r, c, initial);
    if (!c->identity) return false;
    *keep = !tl_map_find(x->overridden, c->identity);
    return tl_map_put(x->overridden, c->identity, x->pattern, r->err);
}

static bool add_case(expansion *x) {
    tl_reader *r = x->r;
    const workload_use *use = NULL;
    if (!find_workload(x, &use) || !use) return false;
    tl_suite_case c = {.workload = use->workload,
                       .file = r->suite->path,
                       .line = x->pattern->line,
                       .folder = r->suite->code_folder};
    const tl_attrs *usual = use->planned ? use->planned : use->initial;
    bool keep = false;
    const bool ok = check_keys(r, c.workload, x->pattern->keys, NULL) && read_settings(x, &c) &&
                    check_tolerance(x, use) && read_params(x, &c, use->initial) &&
                    check_keys(r, c.workload, x->row.values, x->row.used) &&
                    plan_case(r, &c, usual) && identify(x, &c, usual, &keep);
    if (ok && keep) {
        r->suite->cases[r->suite->case_count++] = c;
    } else {
        tl_attrs_free(c.params);
        tl_attrs_free(c.written);
    }
    return ok;
}

/* Lists within the list are flattened, so that an alias can stand for a group of cases. */
static bool gather_patterns(expansion *x, const tl_entry *list) {
    for (size_t i = 0; i < list->value->count; i++) {
        const tl_entry item = tl_list_item(list, i);
        if (item.value->kind == TL_NODE_LIST) {
            if (!gather_patterns(x, &item)) return false;
            continue;
        }
        if (!tl_expect(x->r, &item, TL_NODE_MAP)) return false;
        pattern *p = tl_arena_array(x->r->scratch, 1, sizeof *p, x->r->err);
        if (!p) return false;
        *p = (pattern){.keys = item.value, .line = item.line};
        p->matrix = tl_read_matrix(x->r, tl_node_find(item.value, "matrix"), item.line, &x->count);
        if (!p->matrix) return false;
        *x->patterns_end = p;
        x->patterns_end = &p->next;
    }
    return true;
}

static bool check_default(expansion *x, const tl_entry *entry) {
    if (tl_same_name(entry->key, "matrix"))
        return tl_refuse(x->r, entry->line, "defaults", "share one between cases with an anchor",
                         "'matrix' belongs in a case");

    tl_suggestion suggestion = {.typed = entry->key};
    tl_keys_offer(tl_case_keys, &suggestion);
    for (const workload_use *use = x->workloads; use; use = use->next) {
        const char *name = key_or_param(use->workload, entry->key);
        if (name) return tl_check_one_spelling(x->r, x->defaults, entry, name);
        offer_params(use->workload, &suggestion);
    }
    return tl_refuse_unknown(x->r, entry->line, "defaults", &suggestion, "key");
}

static bool expand(expansion *x) {
    for (x->pattern = x->patterns; x->pattern; x->pattern = x->pattern->next) {
        for (;;) {
            if (!tl_matrix_next(x->r, x->pattern->matrix, &x->row)) return false;
            if (!x->row.values) break;
            if (!add_case(x)) return false;
        }
    }
    for (size_t i = 0; i < x->defaults->count; i++)
        if (!check_default(x, &x->defaults->entries[i])) return false;
    return check_figures(x->r, &x->default_tolerance, x->workloads, NULL);
}

bool tl_read_cases(tl_reader *r, const tl_entry *cases, const tl_entry *defaults) {
    expansion x = {.r = r,
                   .defaults = defaults ? defaults->value : &tl_empty_map,
                   .identities = tl_arena_map(r->scratch, r->err),
                   .overridden = tl_arena_map(r->scratch, r->err)};
    x.patterns_end = &x.patterns;
    if (!x.identities || !x.overridden || (defaults && !tl_expect(r, defaults, TL_NODE_MAP)) ||
        !tl_expect(r, cases, TL_NODE_LIST) || !gather_patterns(&x, cases))
        return false;
    if (x.count == 0)
        return tl_refuse(r, cases->line, cases->key, "add one, like - workload: eigh",
                         "the suite has no cases");
    r->suite->cases = tl_arena_array(r->suite->arena, x.count, sizeof(tl_suite_case), r->err);
    const bool ok = r->suite->cases && expand(&x) && tl_check_former_names(r->suite, r->err);
    for (const workload_use *use = x.workloads; use; use = use->next) {
        tl_attrs_free(use->initial);
        tl_attrs_free(use->planned);
    }
    return ok;
}
