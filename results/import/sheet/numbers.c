#include "results/import/sheet/spellings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <trueline/error.h>

static const char DIGITS[] = "0123456789";

static bool skip(const char **text, const char *start) {
    const size_t length = strlen(start);
    if (strncmp(*text, start, length) != 0) return false;
    *text += length;
    return true;
}

static size_t copy_digits(const char **text, char **out) {
    const size_t count = strspn(*text, DIGITS);
    *out = mempcpy(*out, *text, count);
    *text += count;
    return count;
}

static void copy_groups(const char **text, char decimal, char **out) {
    const char *const marks[] = {
        decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < TL_COUNT(marks); i++) {
        const char *start = *text;
        for (const char *next = start; skip(&next, marks[i]) && strspn(next, DIGITS) == 3;) {
            copy_digits(&next, out);
            *text = next;
        }
        if (*text != start) return;
    }
}

bool tl_plain_number(const char *text, char decimal, char plain[static TL_NUMBER_ROOM]) {
    if (strnlen(text, TL_NUMBER_ROOM) == TL_NUMBER_ROOM) return false;
    const bool is_negative = skip(&text, "-") || skip(&text, "\u2212");
    if (is_negative)
        *plain++ = '-';
    else
        skip(&text, "+");
    const bool may_group = *text != '0';
    size_t digits = copy_digits(&text, &plain);
    if (may_group && digits >= 1 && digits <= 3 && *text && *text != decimal)
        copy_groups(&text, decimal, &plain);
    if (*text == decimal) {
        text++;
        *plain++ = '.';
        digits += copy_digits(&text, &plain);
    }
    if (*text == 'e' || *text == 'E') {
        *plain++ = *text++;
        if (*text == '+' || *text == '-') *plain++ = *text++;
        if (!copy_digits(&text, &plain)) return false;
    }
    *plain = '\0';
    return digits && !*text;
}

double tl_any_number(const char *text) {
    char plain[TL_NUMBER_ROOM];
    const bool is_number = tl_plain_number(text, '.', plain) || tl_plain_number(text, ',', plain);
    return is_number ? strtod(plain, NULL) : NAN;
}

bool tl_is_blank(const char *text) {
    static const char *const words[] = {"",     "-",    "na",   "n/a",    "#n/a",  "nan",
                                        "-nan", "null", "none", "\u2013", "\u2014"};
    for (size_t i = 0; !isdigit((unsigned char)*text) && i < TL_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) return true;
    return false;
}
