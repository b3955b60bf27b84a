#include "engine/base/typed.h"
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 }; /* Room for any double that is written out in full. */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static unsigned char lower(char c) {
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static const char *next_letter(const char *at) {
    at++;
    while (*at == '-' || *at == '_' || *at == ' ') at++;
    return at;
}

int tl_compare_names(const char *a, const char *b) {
    a += strspn(a, " ");
    b += strspn(b, " ");
    while (*a && lower(*a) == lower(*b)) {
        a = next_letter(a);
        b = next_letter(b);
    }
    return lower(*a) - lower(*b);
}

void tl_fold_name(char *name) {
    char *end = name;
    for (const char *at = name + strspn(name, " "); *at; at = next_letter(at)) {
        *end = (char)lower(*at);
        end++;
    }
    *end = '\0';
}

bool tl_choice_find(const char *choices, const char *typed, char found[TL_CHOICE]) {
    static const char separators[] = " |";
    const char *at = choices + strspn(choices, separators);
    while (*at) {
        const size_t length = strcspn(at, separators);
        const size_t kept = length < TL_CHOICE ? length : TL_CHOICE - 1;
        memcpy(found, at, kept);
        found[kept] = '\0';
        if (tl_same_name(typed, found)) return true;
        at += length;
        at += strspn(at, separators);
    }
    return false;
}

/* Copies `text` without the underscores that stand between two digits. */
static bool ungroup(const char *text, char plain[LONGEST_NUMBER]) {
    if (strlen(text) >= LONGEST_NUMBER) return false;
    for (const char *at = text; *at; at++) {
        if (*at == '_' && at > text && is_digit(at[-1]) && is_digit(at[1])) continue;
        *plain = *at;
        plain++;
    }
    *plain = '\0';
    return true;
}

bool tl_parse_real(const char *text, double *value) {
    char plain[LONGEST_NUMBER], *end;
    if (!ungroup(text, plain)) return false;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    *value = strtod_l(plain, &end, c_locale);
    freelocale(c_locale);
    return end != plain && !*end && !isnan(*value);
}

static bool read_unit(const char *text, long double *factor) {
    static const char prefixes[] = "kmgt";
    *factor = 1;
    if (!*text) return true;
    text += strspn(text, " ");
    if (strcmp(text, "B") == 0) return true; /* A small b might be billions. */
    const char *prefix = *text ? strchr(prefixes, lower(*text)) : NULL;
    if (!prefix) return false;
    const char *rest = text + 1;
    const bool is_decimal = tl_same_name(rest, "b");
    for (const char *step = prefixes; step <= prefix; step++) *factor *= is_decimal ? 1000 : 1024;
    return is_decimal || !*rest || tl_same_name(rest, "i") || tl_same_name(rest, "ib");
}

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every 64-bit integer");

static bool read_whole(const char *text, long double least, long double most, long double *value) {
    char plain[LONGEST_NUMBER], *end;
    if (!ungroup(text, plain)) return false;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    const long double number = strtold_l(plain, &end, c_locale);
    freelocale(c_locale);
    long double factor;
    if (end == plain || !read_unit(end, &factor)) return false;
    *value = roundl(number * factor);
    /* Dividing back rounds as reading did, so 1.1kB is whole although 1.1 is inexact. */
    return *value / factor == number && *value >= least && *value <= most;
}

bool tl_parse_whole(const char *text, int64_t *value) {
    long double whole;
    if (!read_whole(text, INT64_MIN, INT64_MAX, &whole)) return false;
    *value = (int64_t)whole;
    return true;
}

bool tl_parse_unsigned(const char *text, uint64_t *value) {
    long double whole;
    if (!read_whole(text, 0, UINT64_MAX, &whole)) return false;
    *value = (uint64_t)whole;
    return true;
}

bool tl_parse_truth(const char *text, bool *value) {
    char word[TL_CHOICE];
    *value = tl_choice_find("true yes on 1", text, word);
    return *value || tl_choice_find("false no off 0", text, word);
}
