#include "engine/formats/json/parse.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/pt2.h>
#include <yajl/yajl_parse.h>

/* json-c takes most of a kilobyte for an object, and a tenth of that for another value. */
enum { MOST_OBJECTS = 2000000, MOST_VALUES = 10000000, FIRST_PIECE = 64 << 10 };

/* What becomes of the members of an object or an array. */
typedef enum treatment {
    HOLD,
    HOLD_AND_SEEK, /* Some of them may be long lists, or lead to such. */
    FOLD,
    VISIT
} treatment;

/* An object or an array that has begun and not yet ended. */
typedef struct level {
    json_object *tree;
    treatment treatment;
    char *key;     /* Of the member that is being read. It is NULL in an array. */
    size_t begins; /* In `piece`. */
} level;

typedef struct parser {
    yajl_handle scanner;
    const char *piece; /* The text that the scanner is working on, */
    size_t offset;     /* and the bytes before it. */
    size_t tokens;

    treatment top;
    level levels[TL_PT2_MAX_DEPTH];
    int depth;
    size_t objects, values; /* Those that are held. */
    json_object *result;

    /* A member that is being folded gets no levels: its text is collected as it is. */
    int folding_depth;
    size_t folding_from; /* In `piece`. */
    tl_string_buffer folding;
    tl_spill_file *spill;

    tl_map *shared; /* If set, the short objects so far by their text, which is all in `piece`. */

    tl_json_visitor *visit;
    void *context;
    tl_error *err;
} parser;

static bool refuse_syntax(const parser *p, const char *why) {
    return tl_fail_damaged(p->err, "its JSON is truncated or damaged at byte %zu (%.*s)",
                           p->offset + yajl_get_bytes_consumed(p->scanner), (int)strcspn(why, "\n"),
                           why);
}

static bool check_room(const parser *p) {
    return (p->objects <= MOST_OBJECTS && p->values <= MOST_VALUES) ||
           tl_fail(p->err, TL_E_INPUT, "split the model",
                   "its JSON passes the limit of %d objects or %d values", MOST_OBJECTS,
                   MOST_VALUES);
}

/* Hands a complete value, which it takes, to the level that it is a member of. */
static bool deliver(parser *p, json_object *value) {
    if (p->depth == 0) {
        p->result = value;
        return p->top == HOLD || json_object_is_type(value, json_type_object) ||
               refuse_syntax(p, "expected an object");
    }
    const level *parent = &p->levels[p->depth - 1];
    if (parent->treatment == VISIT) {
        const bool ok = p->visit(p->context, parent->key, value, p->err);
        json_object_put(value);
        p->objects = 0;
        p->values = 0;
        return ok;
    }
    const int status = parent->key ? json_object_object_add(parent->tree, parent->key, value)
                                   : json_object_array_add(parent->tree, value);
    if (status != 0) {
        json_object_put(value);
        return tl_fail_memory(p->err);
    }
    p->values++;
    return check_room(p);
}

static bool deliver_new(parser *p, json_object *value) {
    return value ? deliver(p, value) : tl_fail_memory(p->err);
}

/* Counts a token, and says whether it lies within a member that is being folded. */
static bool is_passed_over(parser *p) {
    p->tokens++;
    return p->folding_depth > 0;
}

static int on_null(void *p) { return is_passed_over(p) || deliver(p, NULL); }

static int on_boolean(void *p, int truth) {
    return is_passed_over(p) || deliver_new(p, json_object_new_boolean(truth));
}

static int on_string(void *p, const unsigned char *text, size_t length) {
    return is_passed_over(p) ||
           deliver_new(p, json_object_new_string_len((const char *)text, (int)length));
}

/* What is no int64_t keeps its text, so that it is written back as it was. */
static json_object *new_number(const char *text) {
    char *end;
    errno = 0;
    const int64_t whole = strtoll(text, &end, 10);
    if (!*end && !errno) return json_object_new_int64(whole);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return NULL;
    json_object *number = json_object_new_double_s(strtod_l(text, NULL, plain), text);
    freelocale(plain);
    return number;
}

static int on_number(void *p, const char *digits, size_t length) {
    if (is_passed_over(p)) return true;
    char *text = strndup(digits, length);
    json_object *number = text ? new_number(text) : NULL;
    free(text);
    return deliver_new(p, number);
}

static int on_key(void *context, const unsigned char *key, size_t length) {
    parser *p = context;
    if (is_passed_over(p)) return true;
    if (memchr(key, '\0', length)) return refuse_syntax(p, "a name holds a NUL");
    level *object = &p->levels[p->depth - 1];
    free(object->key);
    object->key = strndup((const char *)key, length);
    return object->key || tl_fail_memory(p->err);
}

static bool is_among(const char *key, const char *const *words) {
    while (*words && strcmp(key, *words) != 0) words++;
    return *words != NULL;
}

static treatment next_treatment(const parser *p, bool is_object) {
    static const char *const way[][3] = {{"graph_module"}, {"graph", "signature"}};
    static const char *const lists[] = {
        "nodes",        "tensor_values",     "inputs", "outputs", "input_specs",
        "output_specs", "module_call_graph", "config", NULL};
    if (p->depth == 0) return is_object ? p->top : HOLD;
    const size_t step = (size_t)p->depth - 1;
    const level *parent = &p->levels[step];
    if (parent->treatment != HOLD_AND_SEEK) return HOLD;
    if (is_among(parent->key, lists)) return FOLD;
    const bool leads_on = is_object && step < TL_COUNT(way) && is_among(parent->key, way[step]);
    return leads_on ? HOLD_AND_SEEK : HOLD;
}

static bool begin_level(parser *p, bool is_object) {
    if (p->depth + p->folding_depth == TL_PT2_MAX_DEPTH)
        return tl_fail_damaged(p->err, "its JSON nests deeper than the limit of %d",
                               TL_PT2_MAX_DEPTH);
    if (is_passed_over(p)) {
        p->folding_depth++;
        return true;
    }
    if (p->depth > 0 && p->levels[p->depth - 1].treatment == FOLD) {
        p->folding_depth = 1;
        p->folding_from = yajl_get_bytes_consumed(p->scanner) - 1; /* At the bracket. */
        return true;
    }
    json_object *tree = is_object ? json_object_new_object() : json_object_new_array();
    if (!tree) return tl_fail_memory(p->err);
    p->levels[p->depth] = (level){tree, .treatment = next_treatment(p, is_object),
                                  .begins = yajl_get_bytes_consumed(p->scanner) - 1};
    p->depth++;
    p->objects += is_object;
    return check_room(p);
}

static int on_object(void *p) { return begin_level(p, true); }

static int on_array(void *p) { return begin_level(p, false); }

static void collect_folded_text(parser *p, size_t end) {
    tl_string_add_bytes(&p->folding, p->piece + p->folding_from, end - p->folding_from);
    p->folding_from = 0;
}

static bool finish_folding(parser *p) {
    collect_folded_text(p, yajl_get_bytes_consumed(p->scanner));
    json_object *folded = tl_json_fold(p->spill, &p->folding, p->err);
    return folded && deliver(p, folded);
}

static void release(void *tree) { json_object_put(tree); }

/* Delivers an earlier tree with the same text in place of this one, if there is any. */
static bool deliver_shared(parser *p, const level *ended) {
    enum { LONGEST = 512 };
    const size_t length = yajl_get_bytes_consumed(p->scanner) - ended->begins;
    if (length > LONGEST) return deliver(p, ended->tree);
    char text[LONGEST + 1] = "";
    memcpy(text, p->piece + ended->begins, length);
    void **slot = tl_map_slot(p->shared, text, p->err);
    if (slot && !*slot)
        *slot = ended->tree;
    else
        json_object_put(ended->tree);
    return slot && deliver(p, json_object_get(*slot));
}

static int on_end(void *context) {
    parser *p = context;
    if (is_passed_over(p)) {
        p->folding_depth--;
        return p->folding_depth > 0 || finish_folding(p);
    }
    p->depth--;
    free(p->levels[p->depth].key);
    if (p->shared) return deliver_shared(p, &p->levels[p->depth]);
    return deliver(p, p->levels[p->depth].tree);
}

static bool begin(parser *p) {
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    p->scanner = yajl_alloc(&callbacks, NULL, p);
    return p->scanner || tl_fail_memory(p->err);
}

/* A callback that cancels has already filled in the error. */
static bool check_status(const parser *p, yajl_status status) {
    if (status != yajl_status_error) return status == yajl_status_ok;
    unsigned char *why = yajl_get_error(p->scanner, false, NULL, 0);
    if (!why) return tl_fail_memory(p->err);
    refuse_syntax(p, (const char *)why);
    yajl_free_error(p->scanner, why);
    return false;
}

static bool feed(parser *p, const char *piece, size_t length) {
    p->piece = piece;
    if (!check_status(p, yajl_parse(p->scanner, (const unsigned char *)piece, length)))
        return false;
    if (p->folding_depth > 0) collect_folded_text(p, length);
    p->offset += length;
    return true;
}

static bool feed_storage(parser *p, tl_storage *source) {
    size_t size = FIRST_PIECE;
    while (p->offset < (size_t)source->size) {
        const size_t left = (size_t)source->size - p->offset, tokens = p->tokens;
        const size_t length = left < size ? left : size;
        char *piece = malloc(length);
        if (!piece) return tl_fail_memory(p->err);
        const bool ok = source->read(source, (int64_t)p->offset, (int64_t)length, piece, p->err) &&
                        feed(p, piece, length);
        free(piece);
        if (!ok) return false;
        /* yajl scans an unfinished string anew with each piece, so those must grow. */
        size = p->tokens == tokens ? 2 * size : FIRST_PIECE;
    }
    return true;
}

/* Releases all that the parser holds, but for a good result if `value` asks for it. */
static bool end(parser *p, bool ok, json_object **value) {
    ok = ok && check_status(p, yajl_complete_parse(p->scanner));
    if (p->scanner) yajl_free(p->scanner);
    for (int i = 0; i < p->depth; i++) {
        json_object_put(p->levels[i].tree);
        free(p->levels[i].key);
    }
    tl_string_clear(&p->folding);
    if (value) *value = ok ? json_object_get(p->result) : NULL;
    json_object_put(p->result);
    return ok;
}

bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err) {
    parser p = {.top = HOLD, .err = err};
    return end(&p, begin(&p) && feed(&p, text, length), value);
}

bool tl_json_parse_shared(const char *text, size_t length, json_object **value, tl_error *err) {
    tl_map shared = {0};
    parser p = {.top = HOLD, .shared = &shared, .err = err};
    const bool ok = end(&p, begin(&p) && feed(&p, text, length), value);
    tl_map_clear(&shared, release);
    return ok;
}

bool tl_json_read_folded(tl_storage *source, tl_spill_file *spill, json_object **value,
                         tl_error *err) {
    parser p = {.top = HOLD_AND_SEEK, .spill = spill, .err = err};
    return end(&p, begin(&p) && feed_storage(&p, source), value);
}

bool tl_json_visit(const char *text, size_t length, tl_json_visitor *visit, void *context,
                   tl_error *err) {
    parser p = {.top = VISIT, .visit = visit, .context = context, .err = err};
    return end(&p, begin(&p) && feed(&p, text, length), NULL);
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
