#include "engine/formats/json/parse.h"

#include <stdlib.h>
#include <string.h>
#include <trueline/pt2.h>

/* json-c takes most of a kilobyte for an object, and a tenth of that for another value. */
enum { MOST_OBJECTS = 2000000, MOST_VALUES = 10000000 };

typedef struct tally {
    size_t objects, values;
} tally;

enum { PIECE = 64 << 10 };

typedef struct cursor {
    json_tokener *parser;
    const char *text;
    size_t at, length;
    tl_error *err;
    tally held;

    /* With a source, `text` is a window that starts `dropped` bytes into it. */
    tl_storage *source;
    tl_spill_file *spill;
    tl_string_buffer window;
    size_t dropped;
    bool unreadable;
} cursor;

static bool read_more(cursor *c) {
    char piece[PIECE];
    const int64_t offset = (int64_t)(c->dropped + c->length);
    const int64_t left = c->source ? c->source->size - offset : 0;
    const int64_t bytes = left < PIECE ? left : PIECE;
    if (!bytes || c->unreadable) return false;
    c->unreadable = !c->source->read(c->source, offset, bytes, piece, c->err);
    if (c->unreadable) return false;
    tl_string_add_bytes(&c->window, piece, (size_t)bytes);
    c->unreadable = !tl_string_check(&c->window, c->err);
    c->text = c->window.at;
    c->length = c->window.length;
    return !c->unreadable;
}

static bool reaches(cursor *c, size_t at) { return at < c->length || read_more(c); }

static void drop_what_was_read(cursor *c) {
    if (!c->source || c->at < PIECE) return;
    c->window.length = c->length -= c->at;
    memmove(c->window.at, c->window.at + c->at, c->length);
    c->dropped += c->at;
    c->at = 0;
}

static void skip_space(cursor *c) {
    while (reaches(c, c->at) && c->text[c->at] && strchr(" \t\r\n", c->text[c->at])) c->at++;
}

/* Finds the end of the object, array or string at `*at`, and refuses one that is too large. */
static bool measure(cursor *c, size_t *at) {
    size_t depth = 0;
    tally *held = &c->held;
    held->values++;
    for (bool quoted = false; reaches(c, *at);) {
        const char next = c->text[(*at)++];
        if (quoted && next == '\\' && reaches(c, *at)) (*at)++;
        if (next == '"') quoted = !quoted;
        if (quoted) continue;
        held->objects += next == '{';
        held->values += next == ',' || next == '[';
        if (next == '{' || next == '[') depth++;
        if ((next == '}' || next == ']') && depth) depth--;
        if (!depth && next && strchr("\"}],", next)) break;
    }
    return !c->unreadable && ((held->objects <= MOST_OBJECTS && held->values <= MOST_VALUES) ||
                              tl_fail(c->err, TL_E_INPUT, "split the model",
                                      "its JSON passes the limit of %d objects or %d values",
                                      MOST_OBJECTS, MOST_VALUES));
}

/* Reads the value at the cursor. `key` is NULL in an array. */
typedef bool member_reader(cursor *c, const char *key, void *context);

static bool refuse_syntax(const cursor *c, const char *why) {
    return !c->unreadable &&
           tl_fail_damaged(c->err, "its JSON is truncated or damaged at byte %zu (%s)",
                           c->dropped + c->at, why);
}

static bool begin(cursor *c, const char *text, size_t length, tl_error *err) {
    *c = (cursor){length < INT32_MAX ? json_tokener_new_ex(TL_PT2_MAX_DEPTH) : NULL, text,
                  .length = length, .err = err};
    if (!c->parser) return tl_fail_memory(err);
    json_tokener_set_flags(c->parser, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS |
                                          JSON_TOKENER_VALIDATE_UTF8);
    return true;
}

static bool end(cursor *c, bool ok) {
    if (c->parser) json_tokener_free(c->parser);
    tl_string_clear(&c->window);
    return ok && !c->unreadable && (c->at == c->length || refuse_syntax(c, "more follows its end"));
}

static bool parse_next(cursor *c, json_object **value) {
    size_t stop = c->at;
    *value = NULL;
    if (!measure(c, &stop)) return false;
    json_tokener_reset(c->parser);
    *value = json_tokener_parse_ex(c->parser, c->text + c->at, (int)(stop - c->at));
    c->at += json_tokener_get_parse_end(c->parser);
    skip_space(c);
    const enum json_tokener_error error = json_tokener_get_error(c->parser);
    if (error == json_tokener_error_depth)
        return tl_fail_damaged(c->err, "its JSON nests deeper than the limit of %d",
                               TL_PT2_MAX_DEPTH);
    return error == json_tokener_success ||
           refuse_syntax(c, error == json_tokener_continue ? "it ends early"
                                                           : json_tokener_error_desc(error));
}

static bool take(cursor *c, char wanted) {
    skip_space(c);
    if (c->at == c->length || c->text[c->at] != wanted) return false;
    c->at++;
    skip_space(c);
    return true;
}

/* Starts after the opening bracket. */
static bool read_members(cursor *c, char closing, member_reader *read, void *context) {
    bool ok = true;
    for (bool first = true; ok && !take(c, closing); first = false) {
        json_object *key = NULL;
        drop_what_was_read(c);
        ok = first || take(c, ',') || refuse_syntax(c, "expected a comma");
        if (ok && closing == '}')
            ok = parse_next(c, &key) && ((tl_json_text_at(key, "") && take(c, ':')) ||
                                         refuse_syntax(c, "expected a name"));
        ok = ok && read(c, json_object_get_string(key), context);
        json_object_put(key);
    }
    return ok;
}

static bool keep_if(bool ok, json_object **value) {
    if (!ok) json_object_put(*value);
    if (!ok) *value = NULL;
    return ok;
}

bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err) {
    cursor c;
    *value = NULL;
    return keep_if(end(&c, begin(&c, text, length, err) && parse_next(&c, value)), value);
}

typedef struct visiting {
    tl_json_visitor *visit;
    void *context;
} visiting;

static bool visit_member(cursor *c, const char *key, void *context) {
    const visiting *v = context;
    json_object *value;
    c->held = (tally){0};
    const bool ok = parse_next(c, &value) && v->visit(v->context, key, value, c->err);
    json_object_put(value);
    return ok;
}

bool tl_json_visit(const char *text, size_t length, tl_json_visitor *visit, void *context,
                   tl_error *err) {
    cursor c;
    return end(&c, begin(&c, text, length, err) &&
                       (take(&c, '{') || refuse_syntax(&c, "expected an object")) &&
                       read_members(&c, '}', visit_member, &(visiting){visit, context}));
}

static bool attach(cursor *c, json_object *parent, const char *key, json_object *value) {
    if ((key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) ==
        0)
        return true;
    json_object_put(value);
    return tl_fail_memory(c->err);
}

static bool fold_member(cursor *c, const char *key, void *parent) {
    const size_t start = c->at;
    json_object *value;
    const tally before = c->held;
    if (!keep_if(parse_next(c, &value), &value)) return false;
    c->held = (tally){before.objects, before.values + 1};
    if (json_object_is_type(value, json_type_object) ||
        json_object_is_type(value, json_type_array)) {
        json_object_put(value);
        if (!(value = tl_json_fold(c->spill, c->text + start, c->at - start, c->err))) return false;
    }
    return attach(c, parent, key, value);
}

typedef struct level {
    json_object *object;
    size_t depth;
} level;

static bool is_among(const char *key, const char *const *words) {
    while (*words && strcmp(key, *words) != 0) words++;
    return *words != NULL;
}

static bool read_toward_folds(cursor *c, const char *key, void *context) {
    static const char *const way[][3] = {{"graph_module"}, {"graph", "signature"}};
    static const char *const lists[] = {
        "nodes",        "tensor_values",     "inputs", "outputs", "input_specs",
        "output_specs", "module_call_graph", "config", NULL};
    const level *outer = context;
    const bool leads_on = outer->depth < TL_COUNT(way) && is_among(key, way[outer->depth]);
    const bool folds = is_among(key, lists);
    const char closing = (leads_on || folds) && take(c, '{') ? '}'
                         : folds && take(c, '[')             ? ']'
                                                             : '\0';
    json_object *value;
    if (!closing)
        return keep_if(parse_next(c, &value), &value) && attach(c, outer->object, key, value);
    if (!(value = closing == '}' ? json_object_new_object() : json_object_new_array()))
        return tl_fail_memory(c->err);
    return attach(c, outer->object, key, value) &&
           (folds ? read_members(c, closing, fold_member, value)
                  : read_members(c, closing, read_toward_folds, &(level){value, outer->depth + 1}));
}

bool tl_json_read_folded(tl_storage *source, tl_spill_file *spill, json_object **value,
                         tl_error *err) {
    cursor c;
    *value = json_object_new_object();
    const bool ready = begin(&c, "", 0, err) && (*value || tl_fail_memory(err));
    c.source = source;
    c.spill = spill;
    return keep_if(end(&c, ready && (take(&c, '{') || refuse_syntax(&c, "expected an object")) &&
                               read_members(&c, '}', read_toward_folds, &(level){*value, 0})),
                   value);
}

json_object *tl_json_at(json_object *from, const char *path, json_type type) {
    while (from && *path) {
        char key[64] = {0};
        const size_t length = strcspn(path, ".");
        memcpy(key, path, length < sizeof key ? length : sizeof key - 1);
        if (!json_object_object_get_ex(from, key, &from)) return NULL;
        path += length + (path[length] == '.');
    }
    return json_object_is_type(from, type) ? from : NULL;
}

const char *tl_json_text_at(json_object *from, const char *path) {
    json_object *value = tl_json_at(from, path, json_type_string);
    const char *text = value ? json_object_get_string(value) : NULL;
    return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

/* json-c reads a number that is too large as the largest. */
bool tl_json_whole(json_object *value, int64_t *number) {
    *number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;
    return *number >= 0 && *number < INT64_MAX;
}

size_t tl_json_items(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

bool tl_json_to_map(json_object *object, tl_map *map, tl_error *err) {
    if (!object) return true;
    if (!json_object_is_type(object, json_type_object))
        return tl_fail_damaged(err, "its metadata is not an object");
    json_object_iter member;
    json_object_object_foreachC(object, member) {
        const char *text = tl_json_text_at(member.val, "");
        if (!text) return tl_fail_damaged(err, "the metadata '%.200s' is not text", member.key);
        if (!tl_map_set_text(map, member.key, text, err)) return false;
    }
    return true;
}
