/* The forms are NAME=VALUE, NAME: VALUE, "NAME": "VALUE", --NAME VALUE and SCHEME://USER:VALUE@. */
#include "results/secrets/labelled.h"

#include "results/secrets/secrets.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define SMALL_NAME "abcdefghijklmnopqrstuvwxyz_"

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_' || c == '-'; }

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

/* Says whether the next parameter of an identity, a query or a list begins here. */
static bool begins_parameter(const char *at) {
    if (!is_one_of(*at, "/&;,")) return false;
    const char *end = at + 1;
    if (*at == '/')
        end += strspn(end, SMALL_NAME);
    else
        while (is_name_character(*end)) end++;
    /* Base64 holds slashes, and ends with one or two equal signs. */
    return end > at + 1 && *end == '=' && end[1] && !is_one_of(end[1], "=" BLANKS QUOTES);
}

static tl_span bare_value(const char *start) {
    const char *end = start;
    while (*end && !is_one_of(*end, BLANKS QUOTES) && !begins_parameter(end)) end++;
    while (end > start && is_one_of(end[-1], ":;,)]")) end--;
    return (tl_span){start, (size_t)(end - start)};
}

static tl_span quoted_value(const char *start, char quote) {
    static const char quote_in_shell[] = "'\\''";
    const char *end = start;
    while (*end) {
        if (quote == '\'' && strncmp(end, quote_in_shell, strlen(quote_in_shell)) == 0)
            end += strlen(quote_in_shell);
        else if (quote == '"' && *end == '\\' && end[1])
            end += 2;
        else if (*end == quote)
            return (tl_span){start, (size_t)(end - start)};
        else
            end++;
    }
    return bare_value(start);
}

/* Steps past the scheme of an Authorization header. */
static const char *skip_scheme(const char *value) {
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ", NULL};
    for (const char *const *scheme = schemes; *scheme; scheme++)
        if (strncasecmp(value, *scheme, strlen(*scheme)) == 0) return value + strlen(*scheme);
    return value;
}

/* What stands around a name. */
typedef struct label {
    tl_span name;
    char before;     /* The character before the name, or 0. */
    char word_quote; /* The quote with which the name's word began, or 0. */
} label;

/* Returns the secret that follows a name, or an empty span. */
static tl_span secret_after(label l) {
    const char *at = l.name.start + l.name.length;
    const bool is_quoted = is_one_of(l.before, QUOTES) && *at == l.before;
    at += is_quoted;
    const bool is_flag = *l.name.start == '-' && *at == ' ';
    const char *separator = at + strspn(at, " ");
    if (!is_flag && !is_one_of(*separator, "=:")) return (tl_span){0};
    tl_suspicion suspicion = tl_suspicion_of(l.name);
    if (suspicion == TL_NAME_ORDINARY) return (tl_span){0};
    if (l.before == '/' && *at == ':') return (tl_span){0}; /* As in BM_Hash/password:64. */

    const bool is_tight = *at == '=';
    const char *start = is_flag ? separator : separator + 1;
    if (!is_tight) start += strspn(start, " ");
    if ((is_flag && *start == '-') || *start == ':') return (tl_span){0};
    char quote = 0;
    if (is_one_of(*start, QUOTES))
        quote = *start++;
    else if (is_tight && !is_quoted)
        quote = l.word_quote;
    const char *past_scheme = skip_scheme(start);
    const tl_span value = quote ? quoted_value(past_scheme, quote) : bare_value(past_scheme);

    /* "unexpected token: else" is prose, and lex/token=keyword is a benchmark's parameter. */
    const bool may_be_prose = *separator == ':' && !is_quoted && past_scheme == start &&
                              islower((unsigned char)l.name.start[l.name.length - 1]);
    const bool is_parameter = is_one_of(l.before, "/[") && l.name.length == strlen("token");
    if (is_parameter || (may_be_prose && tl_is_plain(value))) suspicion = TL_NAME_AMBIGUOUS;
    return tl_is_secret_value(suspicion, value) ? value : (tl_span){0};
}

/* Returns the password in what follows "://", or a token in the user's place, or an empty span. */
static tl_span secret_in_url(const char *authority) {
    const char *at_sign = memrchr(authority, '@', strcspn(authority, "/" BLANKS "\""));
    if (!at_sign) return (tl_span){0};
    const char *colon = memchr(authority, ':', (size_t)(at_sign - authority));
    const tl_span user = {authority, (size_t)((colon ? colon : at_sign) - authority)};
    if (tl_is_secret_value(TL_NAME_AMBIGUOUS, user))
        return (tl_span){authority, (size_t)(at_sign - authority)};
    if (!colon) return (tl_span){0};
    const tl_span password = {colon + 1, (size_t)(at_sign - colon - 1)};
    const bool is_masked = strspn(password.start, "*") == password.length;
    const bool is_reference =
        *password.start == '$' && !tl_is_secret_value(TL_NAME_PASSWORD, password);
    return is_masked || is_reference ? (tl_span){0} : password;
}

void tl_visit_labelled_secrets(const char *text, tl_secret_visitor *visit, void *context) {
    if (!strpbrk(text, "=:-")) return;
    label l = {0};
    for (const char *at = text; *at;) {
        if (!is_name_character(*at)) {
            const bool begins_word = !l.before || is_one_of(l.before, BLANKS);
            if (is_one_of(*at, QUOTES) && begins_word)
                l.word_quote = *at;
            else if (is_one_of(*at, BLANKS QUOTES "/?&;"))
                l.word_quote = 0;
            l.before = *at++;
            continue;
        }
        l.name.start = at;
        while (is_name_character(*at)) at++;
        l.name.length = (size_t)(at - l.name.start);
        const tl_span secret = strncmp(at, "://", 3) == 0 ? secret_in_url(at + 3) : secret_after(l);
        if (secret.length) {
            visit(secret, context);
            at = secret.start + secret.length;
        }
        l.before = at[-1];
    }
}
