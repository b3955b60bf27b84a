/* A set of attributes. Sets are small, so look-up is a scan. */
#include <stdlib.h>
#include <string.h>
#include <trueline/attrs.h>

struct tl_attrs {
    tl_attr *items;
    size_t count;
};

tl_attrs *tl_attrs_new(void) { return calloc(1, sizeof(tl_attrs)); }

static void free_strings(const tl_attr *attr) {
    free((char *)attr->name);
    if (attr->kind == TL_ATTR_TEXT) free((char *)attr->as.text);
}

void tl_attrs_free(tl_attrs *attrs) {
    if (!attrs) return;
    for (size_t i = 0; i < attrs->count; i++) free_strings(&attrs->items[i]);
    free(attrs->items);
    free(attrs);
}

/* An emptied slot for `name`: its own, or a new one. */
static tl_attr *claim_slot(tl_attrs *attrs, const char *name) {
    tl_attr *slot = (tl_attr *)tl_attrs_find(attrs, name);
    if (slot) {
        free_strings(slot);
        return slot;
    }
    tl_attr *grown = realloc(attrs->items, (attrs->count + 1) * sizeof *grown);
    if (!grown) return NULL;
    attrs->items = grown;
    return &grown[attrs->count++];
}

bool tl_attrs_set(tl_attrs *attrs, const tl_attr *attr, tl_error *err) {
    tl_attr copy = *attr;
    char *name = strdup(attr->name);
    char *text = attr->kind == TL_ATTR_TEXT ? strdup(attr->as.text) : NULL;
    tl_attr *slot = name && (text || attr->kind != TL_ATTR_TEXT) ? claim_slot(attrs, name) : NULL;
    if (!slot) {
        free(name);
        free(text);
        return tl_fail_memory(err);
    }
    copy.name = name;
    if (text) copy.as.text = text;
    *slot = copy;
    return true;
}

bool tl_attrs_set_bool(tl_attrs *attrs, const char *name, bool value, tl_error *err) {
    return tl_attrs_set(attrs, &(tl_attr){name, TL_ATTR_BOOL, .as.boolean = value}, err);
}

bool tl_attrs_set_int(tl_attrs *attrs, const char *name, int64_t value, tl_error *err) {
    return tl_attrs_set(attrs, &(tl_attr){name, TL_ATTR_INT, .as.integer = value}, err);
}

bool tl_attrs_set_float(tl_attrs *attrs, const char *name, double value, tl_error *err) {
    return tl_attrs_set(attrs, &(tl_attr){name, TL_ATTR_FLOAT, .as.real = value}, err);
}

bool tl_attrs_set_text(tl_attrs *attrs, const char *name, const char *value, tl_error *err) {
    return tl_attrs_set(attrs, &(tl_attr){name, TL_ATTR_TEXT, .as.text = value}, err);
}

size_t tl_attrs_count(const tl_attrs *attrs) { return attrs ? attrs->count : 0; }

const tl_attr *tl_attrs_at(const tl_attrs *attrs, size_t index) {
    return index < tl_attrs_count(attrs) ? &attrs->items[index] : NULL;
}

const tl_attr *tl_attrs_find(const tl_attrs *attrs, const char *name) {
    for (size_t i = 0; i < tl_attrs_count(attrs); i++)
        if (strcmp(attrs->items[i].name, name) == 0) return &attrs->items[i];
    return NULL;
}

bool tl_attrs_bool(const tl_attrs *attrs, const char *name) {
    const tl_attr *attr = tl_attrs_find(attrs, name);
    return attr && attr->kind == TL_ATTR_BOOL && attr->as.boolean;
}

int64_t tl_attrs_int(const tl_attrs *attrs, const char *name) {
    const tl_attr *attr = tl_attrs_find(attrs, name);
    return attr && attr->kind == TL_ATTR_INT ? attr->as.integer : 0;
}

double tl_attrs_float(const tl_attrs *attrs, const char *name) {
    const tl_attr *attr = tl_attrs_find(attrs, name);
    return attr && attr->kind == TL_ATTR_FLOAT ? attr->as.real : (double)tl_attrs_int(attrs, name);
}

const char *tl_attrs_text(const tl_attrs *attrs, const char *name) {
    const tl_attr *attr = tl_attrs_find(attrs, name);
    return attr && attr->kind == TL_ATTR_TEXT ? attr->as.text : "";
}
