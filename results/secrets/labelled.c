/* The forms are NAME=VALUE, NAME: VALUE, "NAME": "VALUE", --NAME VALUE, <NAME>VALUE</,
 * SCHEME://USER:VALUE@, the password flags of common clients, the addresses of webhooks, and
 * tokens with an issuer's mark. */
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
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ",  "ApiKey ",    "Api-Key ",
                                          "Key ",    "Bot ",   "Digest ", "Negotiate ", "NTLM ",
                                          "OAuth ",  "SSWS ",  NULL};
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

static bool is_named(tl_span name, const char *text) {
    return name.length == strlen(text) && strncasecmp(name.start, text, name.length) == 0;
}

static tl_span if_secret(tl_suspicion suspicion, tl_span value) {
    return tl_is_secret_value(suspicion, value) ? value : (tl_span){0};
}

static tl_span secret_in_element(tl_span name) {
    const char *start = name.start + name.length + 1, *end = strchrnul(start, '<');
    if (strncmp(end, "</", 2) != 0) return (tl_span){0};
    return if_secret(tl_suspicion_of(name), (tl_span){start, (size_t)(end - start)});
}

/* Returns all of a header's cookies, "a=1; b=2". */
static tl_span cookies_at(const char *start) {
    const char *end = start + strcspn(start, BLANKS QUOTES);
    while (end > start && end[-1] == ';' && *end == ' ') end += 1 + strcspn(end + 1, BLANKS QUOTES);
    const tl_span cookies = {start, (size_t)(end - start)};
    return memchr(start, '=', cookies.length) ? if_secret(TL_NAME_TOKEN, cookies) : (tl_span){0};
}

/* Returns the secret that follows a name, or an empty span. */
static tl_span secret_after(label l) {
    const char *at = l.name.start + l.name.length;
    if (l.before == '<' && *at == '>') return secret_in_element(l.name);
    if (is_named(l.name, "cookie") && strncmp(at, ": ", 2) == 0) return cookies_at(at + 2);
    const bool is_quoted = is_one_of(l.before, QUOTES) && *at == l.before;
    at += is_quoted;
    const bool is_flag = *l.name.start == '-' && *at == ' ';
    const char *separator = at + strspn(at, " ");
    if (!is_flag && !is_one_of(*separator, "=:")) return (tl_span){0};
    const size_t java_flag = strncmp(l.name.start, "-D", 2) == 0 ? 2 : 0;
    tl_suspicion suspicion =
        tl_suspicion_of((tl_span){l.name.start + java_flag, l.name.length - java_flag});
    if (l.before == ';' && is_named(l.name, "pwd")) suspicion = TL_NAME_PASSWORD; /* ODBC's. */
    if (suspicion == TL_NAME_ORDINARY) return (tl_span){0};
    if (suspicion == TL_NAME_PASS && *separator == ':' && !is_quoted)
        suspicion = TL_NAME_LIKELY;                         /* As in "PASS: TestParse". */
    if (l.before == '/' && *at == ':') return (tl_span){0}; /* As in BM_Hash/password:64. */

    const bool is_tight = *at == '=';
    const char *start = is_flag ? separator : separator + 1;
    if (!is_tight) start += strspn(start, " ");
    if (*start == ':') return (tl_span){0};
    if (is_flag && tl_is_next_flag(suspicion, bare_value(start))) return (tl_span){0};
    char quote = 0;
    if (is_one_of(*start, QUOTES))
        quote = *start++;
    else if (is_tight && !is_quoted)
        quote = l.word_quote;
    const char *past_scheme = skip_scheme(start);
    const tl_span value = quote ? quoted_value(past_scheme, quote) : bare_value(past_scheme);

    /* "unexpected token: else" is prose, and lex/token=keyword is a benchmark's parameter. */
    const bool may_be_prose = *separator == ':' && !is_quoted && past_scheme == start &&
                              !tl_is_header(l.name) &&
                              islower((unsigned char)l.name.start[l.name.length - 1]);
    const bool is_parameter = is_one_of(l.before, "/[") && l.name.length == strlen("token");
    if (is_parameter || (may_be_prose && tl_is_plain(value))) suspicion = TL_NAME_LIKELY;
    if (suspicion == TL_NAME_AMBIGUOUS && is_one_of(l.before, "?&"))
        suspicion = is_named(l.name, "key") ? TL_NAME_QUERY_KEY : TL_NAME_LIKELY;
    if (is_named(l.name, "--auth") && memchr(value.start, ':', value.length))
        suspicion = TL_NAME_TOKEN; /* It is USER:PASSWORD. */
    return if_secret(suspicion, value);
}

/* Flags whose names say nothing, unless one knows the program. */
static const struct client {
    const char *program, *flag;
    bool has_user; /* The value is USER:PASSWORD. */
} clients[] = {{"curl", "-u ", true},
               {"curl", "--user ", true},
               {"curl", "-U ", true},
               {"curl", "--proxy-user ", true},
               {"http", "-a ", true},
               {"ab", "-A ", true},
               {"hey", "-a ", true},
               {"mysql", "-p", false},
               {"mysqldump", "-p", false},
               {"mysqlslap", "-p", false},
               {"mariadb", "-p", false},
               {"mongosh", "-p ", false},
               {"sqlcmd", "-P ", false},
               {"redis-cli", "-a ", false},
               {"redis-benchmark", "-a ", false},
               {"memtier_benchmark", "-a ", false},
               {"sshpass", "-p ", false},
               {"login", "-p ", false}};

/* Returns the password after the first such flag in the rest of a command, or an empty span. */
static tl_span secret_of_client(const struct client *client, const char *rest) {
    enum { LONGEST_COMMAND = 2048 };
    for (const char *at = rest; *at && *at != '\n' && at < rest + LONGEST_COMMAND; at++) {
        if (*at != ' ') continue;
        if (is_one_of(at[-1], ";|") || strncmp(at, " && ", 4) == 0) break;
        if (strncmp(at + 1, client->flag, strlen(client->flag)) != 0) continue;
        const char *start = at + 1 + strlen(client->flag);
        const tl_span value =
            is_one_of(*start, QUOTES) ? quoted_value(start + 1, *start) : bare_value(start);
        if (!client->has_user) return if_secret(TL_NAME_PASSWORD, value);
        const char *colon = memchr(value.start, ':', value.length);
        if (!colon) break;
        const tl_span user = {value.start, (size_t)(colon - value.start)};
        if (tl_is_secret_value(TL_NAME_AMBIGUOUS, user)) return value;
        return if_secret(TL_NAME_PASSWORD, (tl_span){colon + 1, value.length - user.length - 1});
    }
    return (tl_span){0};
}

static void visit_client(tl_span name, tl_secret_visitor *visit, void *context) {
    const char *rest = name.start + name.length;
    for (size_t i = 0; *rest == ' ' && i < sizeof clients / sizeof *clients; i++) {
        if (!is_named(name, clients[i].program)) continue;
        const tl_span secret = secret_of_client(&clients[i], rest);
        if (secret.length) visit(secret, context);
    }
}

/* Returns the '@' after a URL's user, or NULL. People leave a password's slashes unescaped, which
 * shows in that no port follows the colon. */
static const char *find_at_sign(const char *authority) {
    const size_t length = strcspn(authority, "/" BLANKS "\"");
    const char *at_sign = memrchr(authority, '@', length);
    const char *colon = memchr(authority, ':', length);
    if (!at_sign && colon && *authority != '[' && !is_one_of(colon[1], "${") &&
        colon + 1 + strspn(colon + 1, "0123456789") < authority + length)
        at_sign = memchr(colon, '@', strcspn(colon, BLANKS "\""));
    const bool is_digest = at_sign && strncmp(at_sign, "@sha256:", strlen("@sha256:")) == 0;
    return is_digest ? NULL : at_sign;
}

/* Returns the password in what follows "://", or a token in the user's place, or an empty span. */
static tl_span secret_in_url(const char *authority) {
    const char *at_sign = find_at_sign(authority);
    if (!at_sign) return (tl_span){0};
    const char *colon = memchr(authority, ':', (size_t)(at_sign - authority));
    const tl_span user = {authority, (size_t)((colon ? colon : at_sign) - authority)};
    if (tl_is_secret_value(TL_NAME_LIKELY, user))
        return (tl_span){authority, (size_t)(at_sign - authority)};
    if (!colon) return (tl_span){0};
    const tl_span password = {colon + 1, (size_t)(at_sign - colon - 1)};
    const bool is_masked = strspn(password.start, "*") == password.length;
    const bool is_reference =
        *password.start == '$' && !tl_is_secret_value(TL_NAME_PASSWORD, password);
    return is_masked || is_reference ? (tl_span){0} : password;
}

/* Go's MySQL driver takes USER:PASSWORD@tcp(HOST), without a scheme. */
static bool is_data_source(const char *after_user) {
    enum { LONGEST_PASSWORD = 256 };
    if (*after_user != ':') return false;
    const char *at_sign = memchr(after_user, '@', strnlen(after_user, LONGEST_PASSWORD));
    return at_sign && strncmp(at_sign, "@tcp(", strlen("@tcp(")) == 0;
}

/* Returns what follows the fixed part of a webhook's address, or an empty span. */
static tl_span secret_of_webhook(tl_span host) {
    static const struct {
        const char *host, *path;
    } hooks[] = {{"hooks.slack.com", "/services/"}, {"hooks.slack.com", "/workflows/"},
                 {"hooks.slack.com", "/triggers/"}, {"discord.com", "/webhooks/"},
                 {"ptb.discord.com", "/webhooks/"}, {"canary.discord.com", "/webhooks/"},
                 {"discordapp.com", "/webhooks/"}};
    for (size_t i = 0; host.start[host.length] == '/' && i < sizeof hooks / sizeof *hooks; i++) {
        if (!is_named(host, hooks[i].host)) continue;
        const tl_span path = bare_value(host.start + host.length);
        const char *fixed = memmem(path.start, path.length, hooks[i].path, strlen(hooks[i].path));
        if (fixed) return if_secret(TL_NAME_PASSWORD, bare_value(fixed + strlen(hooks[i].path)));
    }
    return (tl_span){0};
}

/* Returns the argument in "-passin pass:PASSWORD" without its "pass:", or an empty span. */
static tl_span password_after(tl_span flag) {
    const char *start = flag.start + flag.length;
    if (*flag.start != '-' || !is_one_of(*start, " =")) return (tl_span){0};
    start++;
    const bool is_quoted = is_one_of(*start, QUOTES);
    if (strncmp(start + is_quoted, "pass:", strlen("pass:")) != 0) return (tl_span){0};
    const tl_span value = is_quoted ? quoted_value(start + 1, *start) : bare_value(start);
    const char *rest = start + strlen("pass:");
    if (is_quoted || !is_one_of(*rest, QUOTES)) return tl_password_argument(flag, value);
    return quoted_value(rest + 1, *rest);
}

static tl_span secret_at(label l) {
    const tl_span argument = password_after(l.name), webhook = secret_of_webhook(l.name);
    if (argument.start) return if_secret(TL_NAME_PASSWORD, argument);
    if (webhook.length) return webhook;
    const char *after = l.name.start + l.name.length;
    if (tl_is_marked_token(l.name)) return l.name;
    if (strncmp(after, "://", 3) == 0) return secret_in_url(after + 3);
    const tl_span password = is_data_source(after) ? secret_in_url(l.name.start) : (tl_span){0};
    return password.length ? password : secret_after(l);
}

void tl_visit_labelled_secrets(const char *text, tl_secret_visitor *visit, void *context) {
    if (!strpbrk(text, "=:-_<A/")) return; /* Each form has one of these. */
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
        while (is_name_character(*at) || (*at == '.' && isalpha((unsigned char)at[1]))) at++;
        l.name.length = (size_t)(at - l.name.start);
        visit_client(l.name, visit, context);
        const tl_span secret = secret_at(l);
        if (secret.length) {
            visit(secret, context);
            at = secret.start + secret.length;
        }
        l.before = at[-1];
    }
}
