#include "results/base/json.h"

#include "results/secrets/secrets.h"
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

uint32_t tl_utf8_next(const char **text) {
    ucs4_t code;
    const int length = u8_strmbtouc(&code, (const uint8_t *)*text);
    *text += length > 0 ? length : 1;
    return length < 0 ? TL_REPLACEMENT : code;
}

char *tl_utf8_copy(const char *text) {
    if (!text) text = "";
    char *copy = malloc(3 * strlen(text) + 1);
    if (!copy) return NULL;
    char *end = copy;
    while (*text) {
        const char *start = text;
        if (tl_utf8_next(&text) == TL_REPLACEMENT)
            end = stpcpy(end, TL_REPLACEMENT_UTF8);
        else
            end = mempcpy(end, start, (size_t)(text - start));
    }
    *end = '\0';
    return copy;
}

void tl_number_text(double value, char text[static 32]) {
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, 32, "%.*g", digits, value);
        if (strtod(text, NULL) == value) return;
    }
}

/* A plain decimal of up to 19 digits is the quotient of two exact long doubles. That is rounded
 * twice, which is right unless it lies next to a tie. */
double tl_number_read(const char *text) {
    uint64_t digits = 0, scale = 0;
    const char *at = text;
    for (; at < text + 19 && ((*at >= '0' && *at <= '9') || (*at == '.' && !scale)); at++) {
        scale = *at == '.' ? 1 : 10 * scale;
        if (*at != '.') digits = 10 * digits + (uint64_t)(*at - '0');
    }
    if (LDBL_MANT_DIG >= 64 && scale > 1 && (*at == ',' || *at == '}' || !*at)) {
        const long double value = (long double)digits / scale, doubt = value * LDBL_EPSILON;
        if ((double)(value - doubt) == (double)(value + doubt)) return (double)value;
    }
    char *end;
    const double value = strtod(text, &end);
    return end == text ? NAN : value;
}

static bool valid_copy(json_object *value, json_object **copy);

static bool copy_members(json_object *from, json_object *to) {
    json_object_object_foreach(from, key, member) {
        char *name = tl_utf8_copy(key);
        if (name) tl_mask(name);
        json_object *copy = NULL;
        const bool ok =
            name && valid_copy(member, &copy) && !json_object_object_add(to, name, copy);
        free(name);
        if (ok) continue;
        json_object_put(copy);
        return false;
    }
    return true;
}

static bool copy_elements(json_object *from, json_object *to) {
    for (size_t i = 0; i < json_object_array_length(from); i++) {
        json_object *copy = NULL;
        if (valid_copy(json_object_array_get_idx(from, i), &copy) &&
            !json_object_array_add(to, copy))
            continue;
        json_object_put(copy);
        return false;
    }
    return true;
}

/* The caller releases `*copy` even after a failure. */
static bool valid_copy(json_object *value, json_object **copy) {
    switch (json_object_get_type(value)) {
    case json_type_object:
        *copy = json_object_new_object();
        return *copy && copy_members(value, *copy);
    case json_type_array:
        *copy = json_object_new_array();
        return *copy && copy_elements(value, *copy);
    case json_type_string: {
        char *text = tl_utf8_copy(json_object_get_string(value));
        *copy = text ? json_object_new_string(text) : NULL;
        free(text);
        return *copy;
    }
    case json_type_double: {
        const double number = json_object_get_double(value);
        char text[32];
        if (!isfinite(number)) return true;
        tl_number_text(number, text);
        *copy = json_object_new_double_s(number, text);
        return *copy;
    }
    default: *copy = json_object_get(value); return true;
    }
}

static char *valid_text(json_object *value, int flags) {
    json_object *copy = NULL;
    const char *text = NULL;
    if (valid_copy(value, &copy)) {
        tl_mask_json(copy);
        text = json_object_to_json_string_ext(copy, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
    }
    char *owned = text ? strdup(text) : NULL;
    json_object_put(copy);
    return owned;
}

char *tl_json_text(json_object *value) { return valid_text(value, JSON_C_TO_STRING_PLAIN); }

bool tl_json_write(json_object *value, FILE *out, tl_error *err) {
    char *text = valid_text(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
    if (!text) return tl_fail_memory(err);
    fprintf(out, "%s\n", text);
    free(text);
    return tl_flush(out, err);
}

bool tl_flush(FILE *out, tl_error *err) {
    if (fflush(out) == 0 && !ferror(out)) return true;
    return tl_fail(err, TL_E_IO, "check that the destination has free space",
                   "cannot write the output: %s", strerror(errno));
}

bool tl_first_sight(json_object *set, const char *const *texts) {
    for (; set && texts[1]; texts++) set = tl_json_member_for(set, *texts, json_object_new_object);
    if (set && json_object_object_get_ex(set, *texts, NULL)) return false;
    if (set) json_object_object_add(set, *texts, NULL);
    return true;
}
