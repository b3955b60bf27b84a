/* From a file to a tree. libyaml's own loader is not used: it neither limits nesting, nor merges
 * keys, nor finds anchors in less than linear time. */
#include "reader.h"

#include "results/base/array.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define MERGE_KEY "<<"

typedef struct merging_map {
    tl_node *map;
    struct merging_map *next;
} merging_map;

typedef struct document {
    tl_reader *r;
    const unsigned char *bytes; /* Followed by a NUL. */
    yaml_parser_t parser;
    yaml_event_t event;
    tl_map *anchors;
    tl_entry *pending; /* The entries of all the collections that are still open. */
    size_t pending_count;
    merging_map *merging, **merging_end; /* Innermost and earliest first. */
} document;

static int event_line(const document *d) { return (int)d->event.start_mark.line + 1; }

/* What an editor or a paste has left on a line, where that is hard to see; or NULL. */
static const char *remedy_for_line(const document *d, size_t lines_before) {
    const char *line = (const char *)d->bytes;
    for (; lines_before > 0 && strchr(line, '\n'); lines_before--) line = strchr(line, '\n') + 1;
    if (strncmp(line, "```", 3) == 0) return "remove the Markdown fence";
    if (strncmp(line + strspn(line, " "), "//", 2) == 0) return "start a comment with #, not //";
    if (line[strspn(line, " ")] == '\t') return "indent with spaces, not tabs";
    if (memmem(line, strcspn(line, "\n"), "\xC2\xA0", 2))
        return "replace the no-break space (U+00A0) with a plain one";
    if (memmem(line, strcspn(line, "\n"), "\\ud", 3) ||
        memmem(line, strcspn(line, "\n"), "\\uD", 3))
        return "YAML has no surrogate pairs: write the character itself, or name the file .json";
    return NULL;
}

static bool refuse_syntax(document *d) {
    const yaml_parser_t *p = &d->parser;
    if (p->error == YAML_MEMORY_ERROR) return tl_fail_memory(d->r->err);
    if (p->error == YAML_READER_ERROR) {
        int line = 1;
        for (size_t i = 0; i < p->problem_offset; i++) line += d->bytes[i] == '\n';
        return tl_refuse(d->r, line, NULL, "save the suite as UTF-8 text", "%s", p->problem);
    }
    const char *remedy = remedy_for_line(d, p->problem_mark.line);
    if (!remedy && p->context) remedy = remedy_for_line(d, p->context_mark.line);
    if (!remedy && p->problem_mark.line) remedy = remedy_for_line(d, p->problem_mark.line - 1);
    if (!remedy)
        remedy = "check the indentation; quote a value that holds ': ' or, within [ ] or { }, a "
                 "\"${name}\"";
    const int line = (int)p->problem_mark.line + 1;
    if (!p->context) return tl_refuse(d->r, line, NULL, remedy, "invalid YAML: %s", p->problem);
    return tl_refuse(d->r, line, NULL, remedy, "invalid YAML: %s (%s from line %zu)", p->problem,
                     p->context, p->context_mark.line + 1);
}

static bool advance(document *d) {
    yaml_event_delete(&d->event);
    return yaml_parser_parse(&d->parser, &d->event) || refuse_syntax(d);
}

static bool push_pending(document *d, tl_entry entry) {
    tl_entry *added = tl_append(&d->pending, &d->pending_count, sizeof *added);
    if (!added) return tl_fail_memory(d->r->err);
    *added = entry;
    return true;
}

static bool read_node(document *d, int depth, const tl_node **node);

static bool read_entry(document *d, tl_node_kind kind, int depth) {
    tl_entry entry = {.line = event_line(d)};
    if (kind == TL_NODE_MAP) {
        const tl_node *key;
        if (!read_node(d, depth, &key)) return false;
        if (key->kind != TL_NODE_TEXT)
            return tl_refuse(d->r, entry.line, NULL, "write a variable as \"${name}\"",
                             "a key must be text, not a list or a map");
        entry.key = key->text;
        if (!tl_count_expansion(d->r, entry.line, key->weight - 1) || !advance(d)) return false;
    }
    return read_node(d, depth, &entry.value) && push_pending(d, entry);
}

static bool note_merge(document *d, tl_node *map) {
    merging_map *link = tl_arena_array(d->r->scratch, 1, sizeof *link, d->r->err);
    if (!link) return false;
    link->map = map;
    *d->merging_end = link;
    d->merging_end = &link->next;
    return true;
}

static bool read_collection(document *d, tl_node_kind kind, int depth, const tl_node **result) {
    const int line = event_line(d);
    const size_t first = d->pending_count;
    if (!tl_check_size(d->r, line, 0, depth + 1)) return false;
    for (;;) {
        if (!advance(d)) return false;
        if (d->event.type == YAML_SEQUENCE_END_EVENT || d->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (kind == TL_NODE_LIST && d->pending_count - first == TL_MAX_CASES)
            return tl_refuse(d->r, event_line(d), NULL, "split the suite",
                             "this list is past the limit of 100,000 cases or items");
        if (!read_entry(d, kind, depth + 1)) return false;
    }
    tl_node *node = tl_collection_node(d->r, kind, d->pending_count - first, line);
    if (!node) return false;
    for (size_t i = first; i < d->pending_count; i++) node->entries[node->count++] = d->pending[i];
    d->pending_count = first;
    *result = node;
    if (!tl_node_measure(d->r, node)) return false;
    if (kind == TL_NODE_LIST) return true;
    return tl_node_sort_keys(d->r, node, true) &&
           (!tl_node_find_exact(node, MERGE_KEY) || note_merge(d, node));
}

static bool read_scalar(document *d, const tl_node **result) {
    const char *text = (const char *)d->event.data.scalar.value;
    const char *tag = (const char *)d->event.data.scalar.tag;
    if (strlen(text) != d->event.data.scalar.length)
        return tl_refuse(d->r, event_line(d), NULL, "remove it", "text holds a NUL character");
    tl_node *node = tl_text_node(d->r, text, d->event.data.scalar.length, event_line(d));
    if (!node) return false;
    node->unquoted = tag ? strcmp(tag, YAML_STR_TAG) != 0
                         : d->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    *result = node;
    return true;
}

static bool read_alias(document *d, const tl_node **node) {
    const char *name = (const char *)d->event.data.alias.anchor;
    *node = tl_map_find(d->anchors, name);
    return *node || tl_refuse(d->r, event_line(d), NULL,
                              "an anchor must end before its alias; quote text that starts with *",
                              "alias '*%.100s' has no anchor", name);
}

static bool check_tag(document *d, const char *tag) {
    static const char *const known[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    if (!tag) return true;
    for (size_t i = 0; i < TL_COUNT(known); i++)
        if (strcmp(tag, known[i]) == 0) return true;
    return tl_refuse(d->r, event_line(d), NULL, "remove it, or quote text that starts with !",
                     "the tag '%.100s' means nothing in a suite", tag);
}

/* Reads the node that starts at the current event, and stops at its last event. */
static bool read_node(document *d, int depth, const tl_node **node) {
    const yaml_event_t *e = &d->event;
    if (e->type == YAML_ALIAS_EVENT) return read_alias(d, node);
    const bool scalar = e->type == YAML_SCALAR_EVENT, list = e->type == YAML_SEQUENCE_START_EVENT;
    const char *anchor, *tag;
    if (scalar) {
        anchor = (const char *)e->data.scalar.anchor;
        tag = (const char *)e->data.scalar.tag;
    } else if (list) {
        anchor = (const char *)e->data.sequence_start.anchor;
        tag = (const char *)e->data.sequence_start.tag;
    } else {
        anchor = (const char *)e->data.mapping_start.anchor;
        tag = (const char *)e->data.mapping_start.tag;
    }
    if (!check_tag(d, tag)) return false;
    if (anchor) {
        anchor = tl_arena_text(d->r->scratch, anchor, strlen(anchor), d->r->err);
        if (!anchor) return false;
    }
    const tl_node_kind kind = list ? TL_NODE_LIST : TL_NODE_MAP;
    const bool is_read = scalar ? read_scalar(d, node) : read_collection(d, kind, depth, node);
    if (!is_read) return false;
    return !anchor || tl_map_put(d->anchors, anchor, *node, d->r->err);
}

/* A map's own keys win, then those of the earliest map merged into it. */
static bool merge(tl_reader *r, tl_node *map) {
    const tl_entry *merge_entry = tl_node_find_exact(map, MERGE_KEY);
    const bool several = merge_entry->value->kind == TL_NODE_LIST;
    const tl_entry *sources = several ? merge_entry->value->entries : merge_entry;
    const size_t source_count = several ? merge_entry->value->count : 1;
    size_t capacity = map->count, count = 0;
    for (size_t i = 0; i < source_count; i++) {
        if (sources[i].value->kind != TL_NODE_MAP)
            return tl_refuse(r, merge_entry->line, MERGE_KEY, "write <<: *anchor",
                             "only maps can be merged");
        capacity += sources[i].value->count;
    }
    tl_entry *entries = tl_arena_array(r->scratch, capacity, sizeof *entries, r->err);
    if (!entries) return false;
    for (size_t i = 0; i < map->count; i++)
        if (&map->entries[i] != merge_entry) entries[count++] = map->entries[i];
    for (size_t i = 0; i < source_count; i++)
        for (size_t j = 0; j < sources[i].value->count; j++)
            entries[count++] = sources[i].value->entries[j];
    map->entries = entries;
    map->count = count;
    return tl_node_sort_keys(r, map, false);
}

static bool read_stream(document *d, const tl_node **root) {
    for (*root = NULL; d->event.type != YAML_STREAM_END_EVENT;) {
        if (!advance(d)) return false;
        if (d->event.type != YAML_DOCUMENT_START_EVENT) continue;
        const int line = event_line(d);
        const tl_node *node;
        if (!advance(d) || !read_node(d, 0, &node)) return false;
        if (tl_node_is_null(node)) continue;
        if (*root)
            return tl_refuse(d->r, line, NULL, "put each suite in a file of its own",
                             "a second YAML document starts here");
        *root = node;
    }
    if (!*root)
        return tl_refuse(d->r, 1, NULL, "start with: cases: [{workload: eigh}]",
                         "the suite is empty");
    /* Merging copies entries, so it waits until the whole is known to be within the limits. */
    for (const merging_map *m = d->merging; m; m = m->next)
        if (!merge(d->r, m->map)) return false;
    return true;
}

static bool parse(tl_reader *r, const unsigned char *bytes, size_t size, const tl_node **root) {
    document d = {.r = r, .bytes = bytes, .anchors = tl_arena_map(r->scratch, r->err)};
    d.merging_end = &d.merging;
    if (!d.anchors || !yaml_parser_initialize(&d.parser)) return tl_fail_memory(r->err);
    yaml_parser_set_input_string(&d.parser, bytes, size);
    const bool ok = read_stream(&d, root);
    yaml_event_delete(&d.event);
    yaml_parser_delete(&d.parser);
    free(d.pending);
    return ok;
}

static bool read_file(const char *path, unsigned char *bytes, size_t *size, tl_error *err) {
    FILE *file = fopen(path, "rbe");
    if (file) *size = fread(bytes, 1, TL_MAX_SUITE_BYTES + 1, file);
    const int cause = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (cause)
        return tl_fail(err, TL_E_INPUT, "give a YAML file or the name of a built-in suite",
                       "cannot read the suite %s: %s", path, strerror(cause));
    if (*size > TL_MAX_SUITE_BYTES)
        return tl_fail(err, TL_E_INPUT, "use a matrix, or split the suite",
                       "%s: the suite is past the limit of 4 MiB", path);
    return true;
}

static bool read_code_unit(const char *escape, unsigned long first, unsigned long *offset) {
    enum { DIGITS = 4, SURROGATES = 0x400 };
    char digits[DIGITS + 1] = "";
    if (strncmp(escape, "\\u", 2) != 0 || strspn(escape + 2, "0123456789abcdefABCDEF") < DIGITS)
        return false;
    memcpy(digits, escape + 2, DIGITS);
    *offset = strtoul(digits, NULL, 16) - first;
    return *offset < SURROGATES;
}

/* JSON escapes a character beyond U+FFFF as a pair of surrogates, and YAML as one longer number.
 * That is the one thing in a JSON file which libyaml refuses. Returns the text's new size. */
static size_t join_surrogates(char *text, size_t size) {
    enum { HIGH = 0xd800, LOW = 0xdc00, BEYOND = 0x10000, LOW_BITS = 10, ESCAPE = 6 };
    size_t kept = 0;
    for (size_t at = 0; at < size;) {
        unsigned long high, low;
        if (read_code_unit(text + at, HIGH, &high) &&
            read_code_unit(text + at + ESCAPE, LOW, &low)) {
            kept += (size_t)snprintf(text + kept, 2 * ESCAPE, "\\U%08x",
                                     (unsigned)(BEYOND + (high << LOW_BITS) + low));
            at += 2 * ESCAPE;
            continue;
        }
        const size_t length = text[at] == '\\' && at + 1 < size ? 2 : 1;
        memmove(text + kept, text + at, length);
        kept += length;
        at += length;
    }
    text[kept] = '\0';
    return kept;
}

const tl_node *tl_read_document(tl_reader *r) {
    unsigned char *bytes = tl_arena_array(r->scratch, TL_MAX_SUITE_BYTES + 1, 1, r->err);
    const tl_node *root = NULL;
    size_t size = 0;
    if (!bytes || !read_file(r->suite->path, bytes, &size, r->err)) return NULL;
    const char *ending = strrchr(r->suite->path, '.');
    if (ending && tl_same_name(ending, ".json")) size = join_surrogates((char *)bytes, size);
    return parse(r, bytes, size, &root) ? root : NULL;
}
