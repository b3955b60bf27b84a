/* Attributes: named, typed values. They configure operations and workloads alike. */
#ifndef TRUELINE_ATTRS_H
#define TRUELINE_ATTRS_H

#include <stddef.h>
#include <stdint.h>
#include <trueline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tl_attr_kind { TL_ATTR_BOOL, TL_ATTR_INT, TL_ATTR_FLOAT, TL_ATTR_TEXT } tl_attr_kind;

typedef struct tl_attr {
    const char *name;
    tl_attr_kind kind;
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *text;
    } as;
} tl_attr;

typedef struct tl_attrs tl_attrs;

tl_attrs *tl_attrs_new(void); /* NULL when out of memory. */
void tl_attrs_free(tl_attrs *attrs);

/* Copies `attr` with its strings, replacing any attribute of that name. */
bool tl_attrs_set(tl_attrs *attrs, const tl_attr *attr, tl_error *err);
bool tl_attrs_set_bool(tl_attrs *attrs, const char *name, bool value, tl_error *err);
bool tl_attrs_set_int(tl_attrs *attrs, const char *name, int64_t value, tl_error *err);
bool tl_attrs_set_float(tl_attrs *attrs, const char *name, double value, tl_error *err);
bool tl_attrs_set_text(tl_attrs *attrs, const char *name, const char *value, tl_error *err);

/* Readers take NULL for an empty set. A missing attribute reads as NULL, false, 0 or "". */
size_t tl_attrs_count(const tl_attrs *attrs);
const tl_attr *tl_attrs_at(const tl_attrs *attrs, size_t index);
const tl_attr *tl_attrs_find(const tl_attrs *attrs, const char *name);
bool tl_attrs_bool(const tl_attrs *attrs, const char *name);
int64_t tl_attrs_int(const tl_attrs *attrs, const char *name);
double tl_attrs_float(const tl_attrs *attrs, const char *name);
const char *tl_attrs_text(const tl_attrs *attrs, const char *name);

/* Declares one attribute. Tables of these end with a row whose name is NULL. A row's layout never
 * changes. */
typedef struct tl_attr_spec {
    const char *name;
    tl_attr_kind kind;
    const char *initial; /* The default, as a user would type it. */
    const char *help;
    const char *choices; /* Text: the allowed words, separated by spaces. NULL: any text. */
    bool or_path;        /* Text: a file's path is allowed beside the choices. */
    double min, max;     /* Numbers: the allowed range, unless both are zero. */
} tl_attr_spec;

/* Sets `name` from a user's text. Errors suggest the nearest valid name or choice. Choices and
 * booleans match in any letter case. */
bool tl_attrs_parse(tl_attrs *attrs, const tl_attr_spec *specs, const char *name, const char *text,
                    tl_error *err);

/* A new set: `given` (may be NULL), checked against `specs`, plus the default of all it lacks. */
tl_attrs *tl_attrs_complete(const tl_attrs *given, const tl_attr_spec *specs, tl_error *err);

/* The value as text that tl_attrs_parse reads back. `scratch` holds it if it is a number. */
const char *tl_attr_format(const tl_attr *attr, char scratch[32]);

#ifdef __cplusplus
}
#endif
#endif
