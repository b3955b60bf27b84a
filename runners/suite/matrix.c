/* Matrices, by the rules of GitHub Actions. The last axis changes fastest. An `exclude` or
 * `include` item visits only the combinations that it matches, so long lists stay cheap. */
#include "reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct position {
    size_t index;
    const struct position *next;
} position;

typedef struct axis {
    tl_entry entry; /* Its value is a list. */
    size_t stride;
    tl_map *positions; /* Of its plain values, by their comparable text. Made when needed. */
    tl_map *alike;     /* The same by what the text would mean to a workload. */
    const position *all;
} axis;

typedef struct addition {
    const tl_node *values;
    const struct addition *earlier;
} addition;

typedef struct combination {
    bool excluded;
    const addition *latest;
} combination;

struct tl_matrix {
    int line;
    axis *axes;
    size_t axis_count;
    tl_map *axis_names;
    combination *combinations;
    size_t combination_count;
    const tl_node **extra_rows; /* The `include` items that fit no combination. */
    size_t extra_count;
    size_t rows, cursor;
};

/* Returns our spelling of a key that is no axis, or NULL. */
static const char *special_key(const char *key) {
    if (tl_same_name(key, "include")) return "include";
    return tl_same_name(key, "exclude") ? "exclude" : NULL;
}

static bool check_count(tl_reader *r, int line, const char *key, size_t count) {
    return count <= TL_MAX_CASES || tl_refuse(r, line, key, "split the suite, or shorten an axis",
                                              "the suite is past the limit of 100,000 cases");
}

/* Spellings of one number or truth value, such as 1e-3 and 0.001, are the same value. */
static const char *comparable(tl_reader *r, const tl_node *node) {
    if (!node->unquoted || !node->text[0]) return node->text;
    bool truth;
    if (tl_word_as_bool(node->text, &truth)) return truth ? "true" : "false";
    char *end;
    const double number = strtod(node->text, &end);
    if (*end || !(fabs(number) < 0x1p53)) return node->text;
    char scratch[32];
    const tl_attr attr = {.kind = TL_ATTR_FLOAT, .as.real = number};
    const char *text = number == floor(number) ? tl_arena_print(r->scratch, r->err, "%.0f", number)
                                               : tl_arena_print(r->scratch, r->err, "%s",
                                                                tl_attr_format(&attr, scratch));
    return text ? text : node->text;
}

/* Goes further: 4k is 4096, float32 is f32, and All-Reduce is all_reduce. NULL on failure. */
static const char *meaning(tl_reader *r, const tl_node *node) {
    int64_t whole;
    double real;
    tl_dtype dtype;
    if (tl_parse_whole(node->text, &whole))
        return tl_arena_print(r->scratch, r->err, "%" PRId64, whole);
    if (tl_parse_real(node->text, &real)) return tl_arena_print(r->scratch, r->err, "%a", real);
    const char *name = tl_dtype_from_name(node->text, &dtype) ? tl_dtype_name(dtype) : node->text;
    char *folded = tl_arena_text(r->scratch, name, strlen(name), r->err);
    if (folded) tl_fold_name(folded);
    return folded;
}

/* A map matches any map that has at least its entries. */
static bool matches(tl_reader *r, const tl_node *pattern, const tl_node *value) {
    if (pattern->kind != value->kind) return false;
    if (pattern->kind == TL_NODE_TEXT)
        return strcmp(comparable(r, pattern), comparable(r, value)) == 0;
    if (pattern->kind == TL_NODE_LIST && pattern->count != value->count) return false;
    for (size_t i = 0; i < pattern->count; i++) {
        const tl_entry *wanted = &pattern->entries[i];
        const tl_entry *found =
            wanted->key ? tl_node_find_exact(value, wanted->key) : &value->entries[i];
        if (!found || !matches(r, wanted->value, found->value)) return false;
    }
    return true;
}

static bool prepend(tl_reader *r, const position **list, size_t index) {
    position *first = tl_arena_array(r->scratch, 1, sizeof *first, r->err);
    if (!first) return false;
    *first = (position){index, *list};
    *list = first;
    return true;
}

static bool add_position(tl_reader *r, tl_map *positions, const char *text, size_t index) {
    if (!text) return false;
    const position *same = tl_map_find(positions, text);
    return prepend(r, &same, index) && tl_map_put(positions, text, same, r->err);
}

static bool index_axis(tl_reader *r, axis *a) {
    a->positions = tl_arena_map(r->scratch, r->err);
    a->alike = tl_arena_map(r->scratch, r->err);
    if (!a->positions || !a->alike) return false;
    for (size_t i = 0; i < a->entry.value->count; i++) {
        const tl_node *value = a->entry.value->entries[i].value;
        if (!prepend(r, &a->all, i)) return false;
        if (value->kind != TL_NODE_TEXT) continue;
        if (!add_position(r, a->positions, comparable(r, value), i) ||
            !add_position(r, a->alike, meaning(r, value), i))
            return false;
    }
    return true;
}

/* The positions along an axis that agree with an `include` or `exclude` item. */
static bool agreeing(tl_reader *r, axis *a, const tl_node *item, const position **found) {
    if (!a->positions && !index_axis(r, a)) return false;
    const tl_entry *wanted = tl_node_find_exact(item, a->entry.key);
    *found = wanted ? NULL : a->all;
    if (!wanted) return true;
    if (wanted->value->kind == TL_NODE_TEXT) {
        *found = tl_map_find(a->positions, comparable(r, wanted->value));
        if (*found) return true;
        const char *meant = meaning(r, wanted->value);
        if (meant) *found = tl_map_find(a->alike, meant);
        return meant != NULL;
    }
    for (const position *p = a->all; p; p = p->next) {
        if (!tl_count_expansion(r, item->line, wanted->value->weight)) return false;
        if (matches(r, wanted->value, a->entry.value->entries[p->index].value) &&
            !prepend(r, found, p->index))
            return false;
    }
    return true;
}

typedef struct visit {
    tl_reader *r;
    tl_matrix *matrix;
    const tl_node *item;
    bool exclude;
    size_t hits;
    /* Only axes of several values take part, and no more than 16 fit in 100,000 cases. */
    struct {
        const position *positions;
        size_t stride;
    } axes[32];
    size_t axis_count;
} visit;

static bool visit_combinations(visit *v, size_t depth, size_t index) {
    if (!tl_count_expansion(v->r, v->item->line, 1)) return false;
    if (depth < v->axis_count) {
        for (const position *p = v->axes[depth].positions; p; p = p->next)
            if (!visit_combinations(v, depth + 1, index + p->index * v->axes[depth].stride))
                return false;
        return true;
    }
    combination *c = &v->matrix->combinations[index];
    if (c->excluded) return true;
    v->hits++;
    c->excluded = v->exclude;
    if (v->exclude) return true;
    addition *added = tl_arena_array(v->r->scratch, 1, sizeof *added, v->r->err);
    if (!added) return false;
    *added = (addition){v->item, c->latest};
    c->latest = added;
    return true;
}

static bool visit_matches(visit *v) {
    if (!tl_count_expansion(v->r, v->item->line, v->matrix->axis_count)) return false;
    for (size_t i = 0; i < v->matrix->axis_count; i++) {
        axis *a = &v->matrix->axes[i];
        const position *positions;
        if (!agreeing(v->r, a, v->item, &positions)) return false;
        if (!positions) return true;
        if (a->entry.value->count == 1) continue;
        v->axes[v->axis_count].positions = positions;
        v->axes[v->axis_count++].stride = a->stride;
    }
    return v->matrix->combination_count == 0 || visit_combinations(v, 0, 0);
}

static bool check_axis_names(tl_reader *r, const tl_matrix *m, const tl_node *item) {
    for (size_t i = 0; i < item->count; i++) {
        if (tl_map_find(m->axis_names, item->entries[i].key)) continue;
        tl_suggestion suggestion = {.typed = item->entries[i].key};
        for (size_t j = 0; j < m->axis_count; j++)
            tl_suggest_offer(&suggestion, m->axes[j].entry.key);
        return tl_refuse_unknown(r, item->entries[i].line, "exclude", &suggestion, "axis");
    }
    return true;
}

static bool apply_items(tl_reader *r, tl_matrix *m, const tl_entry *list, bool exclude) {
    if (!list) return true;
    if (!tl_expect(r, list, TL_NODE_LIST)) return false;
    if (!exclude) {
        m->extra_rows = tl_arena_array(r->scratch, list->value->count, sizeof(void *), r->err);
        if (!m->extra_rows) return false;
    }
    for (size_t i = 0; i < list->value->count; i++) {
        const tl_entry item = tl_list_item(list, i);
        if (!tl_expect(r, &item, TL_NODE_MAP)) return false;
        if (!item.value->count) return tl_refuse_value(r, &item, "remove it", "an item is empty");
        visit v = {.r = r, .matrix = m, .item = item.value, .exclude = exclude};
        if ((exclude && !check_axis_names(r, m, item.value)) || !visit_matches(&v)) return false;
        if (exclude) {
            m->rows -= v.hits;
        } else if (v.hits == 0) {
            m->extra_rows[m->extra_count++] = item.value;
            m->rows++;
            if (!check_count(r, item.line, item.key, m->rows)) return false;
        }
    }
    return true;
}

static bool add_axis(tl_reader *r, tl_matrix *m, const tl_entry *entry) {
    axis *a = &m->axes[m->axis_count++];
    a->entry = *entry;
    if (entry->value->kind == TL_NODE_TEXT) {
        if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
        a->entry.value = tl_list_of_one(r, entry);
    }
    if (!a->entry.value || !tl_expect(r, &a->entry, TL_NODE_LIST)) return false;
    if (a->entry.value->count == 0)
        return tl_refuse_value(r, entry, "give it some, or remove it", "this axis has no values");
    m->combination_count *= a->entry.value->count;
    return check_count(r, entry->line, entry->key, m->combination_count) &&
           tl_map_put(m->axis_names, entry->key, a, r->err);
}

static bool read_axes(tl_reader *r, tl_matrix *m, const tl_node *map) {
    m->axes = tl_arena_array(r->scratch, map->count, sizeof *m->axes, r->err);
    m->axis_names = tl_arena_map(r->scratch, r->err);
    if (!m->axes || !m->axis_names) return false;
    m->combination_count = 1;
    for (const tl_entry *entry = map->entries; entry < map->entries + map->count; entry++) {
        const char *special = special_key(entry->key);
        if (special && !tl_check_one_spelling(r, map, entry, special)) return false;
        if (!special && !add_axis(r, m, entry)) return false;
    }
    if (m->axis_count == 0) m->combination_count = 0;
    for (size_t i = m->axis_count, stride = 1; i-- > 0;) {
        m->axes[i].stride = stride;
        stride *= m->axes[i].entry.value->count;
    }
    m->rows = m->combination_count;
    if (!tl_count_expansion(r, m->line, m->combination_count)) return false;
    m->combinations = tl_arena_array(r->scratch, m->rows, sizeof *m->combinations, r->err);
    return m->combinations != NULL;
}

static bool read_rows(tl_reader *r, tl_matrix *m, const tl_entry *written) {
    tl_entry entry;
    if (!tl_substitute(r, written, NULL, &entry) || !tl_expect(r, &entry, TL_NODE_MAP) ||
        !read_axes(r, m, entry.value) ||
        !apply_items(r, m, tl_node_find(entry.value, "exclude"), true) ||
        !apply_items(r, m, tl_node_find(entry.value, "include"), false))
        return false;
    return m->rows > 0 || tl_refuse(r, entry.line, entry.key, "add an axis, or exclude less",
                                    "it has no combinations");
}

tl_matrix *tl_read_matrix(tl_reader *r, const tl_entry *entry, int line, size_t *case_count) {
    static const tl_node *row_of_nothing = &tl_empty_map;
    tl_matrix *m = tl_arena_array(r->scratch, 1, sizeof *m, r->err);
    if (!m) return NULL;
    m->line = line;
    if (!entry) {
        m->extra_rows = &row_of_nothing;
        m->rows = 1;
        m->extra_count = 1;
    } else if (!read_rows(r, m, entry)) {
        return NULL;
    }
    *case_count += m->rows;
    return check_count(r, line, "cases", *case_count) ? m : NULL;
}

/* Axes come first, then the latest additions, because the first entry for a key is kept. */
static const tl_node *combination_values(tl_reader *r, const tl_matrix *m, size_t index) {
    const addition *latest = m->combinations[index].latest;
    size_t count = m->axis_count;
    for (const addition *a = latest; a; a = a->earlier) count += a->values->count;
    if (!tl_count_expansion(r, m->line, count)) return NULL;
    tl_node *row = tl_collection_node(r, TL_NODE_MAP, count, m->line);
    if (!row) return NULL;
    for (const axis *a = m->axes; a < m->axes + m->axis_count; a++) {
        row->entries[row->count] = a->entry;
        row->entries[row->count++].value =
            a->entry.value->entries[index / a->stride % a->entry.value->count].value;
    }
    for (const addition *a = latest; a; a = a->earlier)
        for (size_t i = 0; i < a->values->count; i++)
            row->entries[row->count++] = a->values->entries[i];
    return tl_node_sort_keys(r, row, false) ? row : NULL;
}

bool tl_matrix_next(tl_reader *r, tl_matrix *m, tl_row *row) {
    while (m->cursor < m->combination_count && m->combinations[m->cursor].excluded) m->cursor++;
    row->values = NULL;
    if (m->cursor == m->combination_count + m->extra_count) return true;
    const size_t index = m->cursor++;
    row->values = index < m->combination_count ? combination_values(r, m, index)
                                               : m->extra_rows[index - m->combination_count];
    if (!row->values) return false;
    row->used = tl_arena_array(r->scratch, row->values->count, sizeof(bool), r->err);
    return row->used != NULL;
}
