/* Attributes against their declarations: parsing, checking and defaults. */
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/attrs.h>
#include <trueline/tensor.h>

static const tl_attr_spec *find_spec(const tl_attr_spec *specs, const char *name, tl_error *err) {
    for (const tl_attr_spec *spec = specs; spec && spec->name; spec++)
        if (tl_same_name(name, spec->name)) return spec;
    tl_suggestion suggestion = {.typed = name};
    for (const tl_attr_spec *spec = specs; spec && spec->name; spec++)
        tl_suggest_offer(&suggestion, spec->name);
    tl_suggest_error(&suggestion, "parameter", err);
    return NULL;
}

static bool refuse(const tl_attr_spec *spec, const char *text, const char *wanted, tl_error *err) {
    char remedy[sizeof err->remedy];
    snprintf(remedy, sizeof remedy, "give %s", wanted);
    return tl_fail(err, TL_E_INPUT, remedy, "'%.100s' is not a valid value for '%s'", text,
                   spec->name);
}

static bool check_range(const tl_attr_spec *spec, const char *text, double value, tl_error *err) {
    if ((spec->min == 0 && spec->max == 0) || (value >= spec->min && value <= spec->max))
        return true;
    char wanted[96];
    snprintf(wanted, sizeof wanted, "a number from %.15g to %.15g", spec->min, spec->max);
    return refuse(spec, text, wanted, err);
}

static bool parse_bool(tl_attrs *attrs, const tl_attr_spec *spec, const char *text, tl_error *err) {
    bool value;
    if (!tl_parse_truth(text, &value)) return refuse(spec, text, "true or false", err);
    return tl_attrs_set_bool(attrs, spec->name, value, err);
}

/* A program that embeds the library may have chosen a locale with a decimal comma. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t previous) {
    locale_t ours = uselocale(previous);
    if (ours != previous) freelocale(ours);
}

static bool parse_choice(tl_attrs *attrs, const tl_attr_spec *spec, const char *text,
                         tl_error *err) {
    char word[TL_CHOICE];
    tl_dtype dtype;
    if (tl_choice_find(spec->choices, text, word) ||
        (tl_dtype_from_name(text, &dtype) &&
         tl_choice_find(spec->choices, tl_dtype_name(dtype), word)))
        return tl_attrs_set_text(attrs, spec->name, word, err);
    if (spec->or_path && strpbrk(text, "./"))
        return tl_attrs_set_text(attrs, spec->name, text, err);
    tl_suggestion suggestion = {.typed = text};
    int used;
    for (const char *at = spec->choices; sscanf(at, "%63s%n", word, &used) == 1; at += used)
        tl_suggest_offer(&suggestion, word);
    if (spec->or_path) tl_suggest_offer(&suggestion, "./FILE");
    return tl_fail_unknown(&suggestion, spec->name, err);
}

static bool parse(tl_attrs *attrs, const tl_attr_spec *spec, const char *text, tl_error *err) {
    int64_t integer;
    double real;
    switch (spec->kind) {
    case TL_ATTR_BOOL: return parse_bool(attrs, spec, text, err);
    case TL_ATTR_INT:
        if (!tl_parse_whole(text, &integer))
            return refuse(spec, text, "a whole number that fits in 64 bits", err);
        return check_range(spec, text, (double)integer, err) &&
               tl_attrs_set_int(attrs, spec->name, integer, err);
    case TL_ATTR_FLOAT:
        if (!tl_parse_real(text, &real)) return refuse(spec, text, "a number", err);
        return check_range(spec, text, real, err) &&
               tl_attrs_set_float(attrs, spec->name, real, err);
    default:
        return spec->choices ? parse_choice(attrs, spec, text, err)
                             : tl_attrs_set_text(attrs, spec->name, text, err);
    }
}

bool tl_attrs_parse(tl_attrs *attrs, const tl_attr_spec *specs, const char *name, const char *text,
                    tl_error *err) {
    const tl_attr_spec *spec = find_spec(specs, name, err);
    return spec && parse(attrs, spec, text, err);
}

static bool complete(tl_attrs *all, const tl_attrs *given, const tl_attr_spec *specs,
                     tl_error *err) {
    for (const tl_attr_spec *spec = specs; spec && spec->name; spec++) {
        const tl_attr *attr = tl_attrs_find(given, spec->name);
        char scratch[32];
        const char *text = attr ? tl_attr_format(attr, scratch) : spec->initial;
        if (!text)
            return tl_fail(err, TL_E_INPUT, "give it a value", "'%s' is required", spec->name);
        if (!parse(all, spec, text, err)) return false;
    }
    for (size_t i = 0; i < tl_attrs_count(given); i++) {
        const tl_attr *attr = tl_attrs_at(given, i);
        char scratch[32];
        if (!tl_attrs_find(all, attr->name) &&
            !tl_attrs_parse(all, specs, attr->name, tl_attr_format(attr, scratch), err))
            return false;
    }
    return true;
}

tl_attrs *tl_attrs_complete(const tl_attrs *given, const tl_attr_spec *specs, tl_error *err) {
    tl_attrs *all = tl_attrs_new();
    if (all ? complete(all, given, specs, err) : tl_fail_memory(err)) return all;
    tl_attrs_free(all);
    return NULL;
}

static const char *format_real(double value, char text[32]) {
    locale_t previous = enter_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, 32, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    leave_c_locale(previous);
    return text;
}

const char *tl_attr_format(const tl_attr *attr, char scratch[32]) {
    switch (attr->kind) {
    case TL_ATTR_BOOL: return attr->as.boolean ? "true" : "false";
    case TL_ATTR_INT: snprintf(scratch, 32, "%" PRId64, attr->as.integer); return scratch;
    case TL_ATTR_FLOAT: return format_real(attr->as.real, scratch);
    default: return attr->as.text;
    }
}
