#include "engine/pointwise/tokens.h"

#include <trueline/error.h>

/* Not <ctype.h>, which follows the locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

/* Letters are taken too, so that "2x" is one faulty number. */
static size_t number_length(const char *text) {
    const char exponent = text[0] == '0' && (text[1] | 32) == 'x' ? 'p' : 'e';
    size_t n = 1;
    while (is_digit(text[n]) || is_letter(text[n]) || text[n] == '.' ||
           ((text[n] == '+' || text[n] == '-') && (text[n - 1] | 32) == exponent))
        n++;
    return n;
}

static size_t sign_length(const char *text) {
    static const char *const pairs[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    for (size_t i = 0; i < TL_COUNT(pairs); i++)
        if (strncmp(text, pairs[i], 2) == 0) return 2;
    size_t n = 1;
    while ((text[n] & 0xC0) == 0x80) n++; /* The rest of a UTF-8 character. */
    return n;
}

tl_token tl_token_at(const char *text) {
    text += strspn(text, " \t\r\n");
    if (!*text) return (tl_token){TL_TOKEN_END, text, 0};
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return (tl_token){TL_TOKEN_NUMBER, text, number_length(text)};
    if (!is_letter(*text)) return (tl_token){TL_TOKEN_SIGN, text, sign_length(text)};
    size_t n = 1;
    while (is_letter(text[n]) || is_digit(text[n])) n++;
    return (tl_token){TL_TOKEN_NAME, text, n};
}
