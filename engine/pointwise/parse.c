/* The grammar, which is Python's for these operators:
 *
 *   expression = {NAME "=" value ";"} value {"," value} */
#include "engine/base/suggest.h"
#include "engine/pointwise/builder.h"
#include "engine/pointwise/functions.h"
#include "engine/pointwise/tokens.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAMES = 1024, MAX_WORD = 64 };

typedef struct named_value {
    tl_token name;
    tl_value value;
} named_value;

typedef struct parser {
    tl_builder builder;
    tl_token token;
    const char *fault; /* Where in the user's text the last thing read began. */
    const tl_variable *variables;
    size_t variable_count;
    named_value names[MAX_NAMES];
    int name_count, depth;
    bool is_stepwise;
    const tl_value *arguments; /* x, y and z, inside the text of a function. */
} parser;

enum { OR = 1, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, PREFIX, POWER };

static const struct infix {
    const char *sign;
    int level, code;
} infixes[] = {{"or", OR, TL_DO_OR},
               {"and", AND, TL_DO_AND},
               {"==", COMPARISON, TL_DO_EQ},
               {"!=", COMPARISON, TL_DO_NE},
               {"<", COMPARISON, TL_DO_LT},
               {"<=", COMPARISON, TL_DO_LE},
               {">", COMPARISON, TL_DO_GT},
               {">=", COMPARISON, TL_DO_GE},
               {"|", BIT_OR, TL_DO_OR},
               {"^", BIT_XOR, TL_DO_XOR},
               {"&", BIT_AND, TL_DO_AND},
               {"<<", SHIFT, TL_DO_SHIFT_LEFT},
               {">>", SHIFT, TL_DO_SHIFT_RIGHT},
               {"+", SUM, TL_DO_ADD},
               {"-", SUM, TL_DO_SUB},
               {"*", PRODUCT, TL_DO_MUL},
               {"/", PRODUCT, TL_DO_DIV},
               {"//", PRODUCT, TL_DO_FLOOR_DIV},
               {"%", PRODUCT, TL_DO_REMAINDER},
               {"**", POWER, TL_DO_POW}};

static tl_value parse_value(parser *p, int level);

static void blame(parser *p, tl_token token) {
    if (!p->builder.failed && !p->arguments) p->fault = token.at;
}

static tl_token take(parser *p) {
    const tl_token token = p->token;
    blame(p, token);
    p->token = tl_token_after(token);
    return token;
}

static bool accept(parser *p, const char *word) {
    if (p->builder.failed || !tl_token_is(p->token, word)) return false;
    take(p);
    return true;
}

static const char *word_of(tl_token token, char word[MAX_WORD]) {
    snprintf(word, MAX_WORD, "%.*s", token.length < MAX_WORD ? (int)token.length : MAX_WORD,
             token.at);
    return word;
}

static tl_value unexpected(parser *p, const char *wanted) {
    const tl_token token = take(p);
    const bool is_c =
        tl_token_is(token, "&&") || tl_token_is(token, "||") || tl_token_is(token, "!");
    const bool is_choice = tl_token_is(token, "?") || tl_token_is(token, "if");
    const char *remedy = is_c        ? "write and, or, not"
                         : is_choice ? "write where(condition, yes, no)"
                         : tl_token_is(token, "=")
                             ? "compare with =="
                             : "the syntax is Python's; see docs/reference/workloads/tensor-ops.md";
    char word[MAX_WORD];
    if (token.kind == TL_TOKEN_END)
        tl_build_fail(&p->builder, remedy, "expected %s, but the text ends", wanted);
    else
        tl_build_fail(&p->builder, remedy, "expected %s, not '%s'", wanted, word_of(token, word));
    return tl_real_number(0);
}

static tl_value unknown(parser *p, const tl_suggestion *suggestion, const char *what) {
    if (!p->builder.failed) tl_suggest_error(suggestion, what, p->builder.err);
    p->builder.failed = true;
    return tl_real_number(0);
}

static tl_value parse_number(parser *p) {
    const tl_token token = take(p);
    const char *const stop = token.at + token.length;
    char *end, word[MAX_WORD];
    errno = 0;
    const uint64_t integer = strtoull(token.at, &end, (token.at[1] | 32) == 'x' ? 16 : 10);
    if (end == stop && errno == 0)
        return tl_whole_number(integer > INT64_MAX ? TL_U64 : TL_I64, integer);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const double real = plain ? strtod_l(token.at, &end, plain) : 0;
    if (plain) freelocale(plain);
    if (!plain || end != stop)
        tl_build_fail(&p->builder, "write one like 2, 0xF or 1.5e-3", "'%s' is not a number",
                      word_of(token, word));
    return tl_real_number(real);
}

static tl_value read_variable(parser *p, size_t index) {
    const tl_variable *variable = &p->variables[index];
    if (tl_dtype_is_number(variable->dtype))
        return tl_build_variable(&p->builder, (int)index, variable->dtype);
    tl_build_fail(&p->builder, "view it as a real dtype", "'%s' is %s, which can only be copied",
                  variable->name, tl_dtype_name(variable->dtype));
    return tl_real_number(0);
}

static tl_value look_up(parser *p, tl_token name) {
    if (tl_token_is(name, "inf")) return tl_real_number(INFINITY);
    if (tl_token_is(name, "nan")) return tl_real_number(NAN);
    if (tl_token_is(name, "true") || tl_token_is(name, "True")) return tl_whole_number(TL_BOOL, 1);
    if (tl_token_is(name, "false") || tl_token_is(name, "False"))
        return tl_whole_number(TL_BOOL, 0);
    if (p->arguments) return p->arguments[name.at[0] - 'x'];
    for (int i = p->name_count - 1; i >= 0; i--)
        if (tl_token_equals(name, p->names[i].name)) return p->names[i].value;
    for (size_t i = 0; i < p->variable_count; i++)
        if (tl_token_is(name, p->variables[i].name)) return read_variable(p, i);
    char typed[MAX_WORD], word[MAX_WORD];
    tl_suggestion suggestion = {.typed = word_of(name, typed)};
    for (size_t i = 0; i < p->variable_count; i++)
        tl_suggest_offer(&suggestion, p->variables[i].name);
    for (int i = 0; i < p->name_count; i++)
        tl_suggest_offer(&suggestion, word_of(p->names[i].name, word));
    return unknown(p, &suggestion, "variable");
}

/* What the text of a function computes is one step. */
static tl_value end_step(parser *p, tl_value value) {
    if (!p->is_stepwise || p->arguments || value.is_number) return value;
    return tl_build_cast(&p->builder, value, value.dtype);
}

static tl_value expand(parser *p, const char *text, const tl_value *arguments) {
    const tl_token resume = p->token;
    const tl_value *outer = p->arguments;
    p->token = tl_token_at(text);
    p->arguments = arguments;
    const tl_value value = parse_value(p, OR);
    p->token = resume;
    p->arguments = outer;
    return value;
}

static tl_value call(parser *p, const tl_function *function, const tl_value *x) {
    tl_builder *builder = &p->builder;
    if (function->text) return expand(p, function->text, x);
    if (function->of_number && x[0].is_number)
        return tl_real_number(function->of_number(tl_number_as_real(x[0])));
    if (function->arguments == 1) return tl_build_unary(builder, function->code, x[0]);
    if (function->arguments == 3) return tl_build_where(builder, x[0], x[1], x[2]);
    const tl_value value = tl_build_binary(builder, function->code, x[0], x[1]);
    return function->code == TL_DO_DIV ? tl_build_unary(builder, TL_DO_TRUNC, value) : value;
}

static bool parse_arguments(parser *p, tl_token name, int wanted, tl_value arguments[3]) {
    int count = 0;
    do {
        const tl_value value = parse_value(p, OR);
        if (count < wanted) arguments[count] = value;
        count++;
    } while (accept(p, ","));
    if (!accept(p, ")")) unexpected(p, "',' or ')'");
    blame(p, name);
    if (count != wanted)
        tl_build_fail(&p->builder, "see docs/reference/workloads/tensor-ops.md",
                      "%.*s takes %d argument%s, not %d", (int)name.length, name.at, wanted,
                      wanted == 1 ? "" : "s", count);
    return !p->builder.failed;
}

static tl_value parse_call(parser *p, tl_token name) {
    char word[MAX_WORD];
    tl_value x[3] = {0};
    tl_dtype dtype;
    /* Workers read expressions too, and know a dtype by its own name alone. */
    if (tl_dtype_from_name(word_of(name, word), &dtype) &&
        strcasecmp(word, tl_dtype_name(dtype)) == 0 && tl_dtype_is_number(dtype))
        return parse_arguments(p, name, 1, x) ? tl_build_cast(&p->builder, x[0], dtype) : x[0];
    for (const tl_function *f = tl_functions; f < tl_functions + TL_COUNT(tl_functions); f++)
        if (strcmp(f->name, word) == 0)
            return parse_arguments(p, name, f->arguments, x) ? call(p, f, x) : x[0];
    tl_suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < TL_COUNT(tl_functions); i++)
        tl_suggest_offer(&suggestion, tl_functions[i].name);
    blame(p, name);
    return unknown(p, &suggestion, "function");
}

static tl_value parse_operand(parser *p) {
    tl_builder *builder = &p->builder;
    if (accept(p, "-")) return tl_build_unary(builder, TL_DO_NEG, parse_value(p, PREFIX));
    if (accept(p, "+")) return parse_value(p, PREFIX);
    if (accept(p, "~")) return tl_build_invert(builder, parse_value(p, PREFIX));
    if (accept(p, "not"))
        return tl_build_invert(builder, tl_build_cast(builder, parse_value(p, NOT), TL_BOOL));
    if (accept(p, "(")) {
        const tl_value value = parse_value(p, OR);
        return accept(p, ")") ? value : unexpected(p, "')'");
    }
    if (p->token.kind == TL_TOKEN_NUMBER) return parse_number(p);
    if (p->token.kind != TL_TOKEN_NAME) return unexpected(p, "a value");
    const tl_token name = take(p);
    return accept(p, "(") ? end_step(p, parse_call(p, name)) : look_up(p, name);
}

static const struct infix *infix_ahead(const parser *p, int level) {
    for (size_t i = 0; !p->builder.failed && i < TL_COUNT(infixes); i++)
        if (infixes[i].level >= level && tl_token_is(p->token, infixes[i].sign)) return &infixes[i];
    return NULL;
}

static tl_value combine(tl_builder *builder, const struct infix *infix, tl_value a, tl_value b) {
    if (infix->code == TL_DO_DIV) return tl_build_divide(builder, a, b);
    if (infix->level < NOT) {
        a = tl_build_cast(builder, a, TL_BOOL);
        b = tl_build_cast(builder, b, TL_BOOL);
    }
    return tl_build_binary(builder, infix->code, a, b);
}

/* Reads on while operators bind at least as tightly as `level`. */
static tl_value parse_value(parser *p, int level) {
    if (p->depth > TL_EXPRESSION_MAX_DEPTH && !p->arguments)
        tl_build_fail(&p->builder, "name its parts, as in 't = a + b; t * t'",
                      "it is nested more than %d deep", TL_EXPRESSION_MAX_DEPTH);
    if (p->builder.failed) return tl_real_number(0);
    p->depth++;
    tl_value left = parse_operand(p);
    for (const struct infix *infix; (infix = infix_ahead(p, level));) {
        const tl_token sign = take(p);
        const tl_value right = parse_value(p, infix->level == POWER ? PREFIX : infix->level + 1);
        blame(p, sign);
        if (infix->level == COMPARISON && infix_ahead(p, COMPARISON))
            tl_build_fail(&p->builder, "write 'a < b and b < c'; & and | bind more tightly than <",
                          "comparisons cannot be chained");
        left = end_step(p, combine(&p->builder, infix, left, right));
    }
    p->depth--;
    return left;
}

static bool is_reserved(tl_token name) {
    static const char *const words[] = {"inf",   "nan", "true", "false", "True",
                                        "False", "and", "or",   "not"};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (tl_token_is(name, words[i])) return true;
    return false;
}

static void parse_names(parser *p) {
    while (!p->builder.failed && p->token.kind == TL_TOKEN_NAME && !is_reserved(p->token) &&
           tl_token_is(tl_token_after(p->token), "=")) {
        const tl_token name = take(p);
        take(p);
        const tl_value value = parse_value(p, OR);
        if (!accept(p, ";")) unexpected(p, "';' and then the result");
        if (p->name_count == MAX_NAMES)
            tl_build_fail(&p->builder, "split it", "it has more than %d names", MAX_NAMES);
        else
            p->names[p->name_count++] = (named_value){name, value};
    }
}

static int parse_results(parser *p, tl_dtype dtype, tl_value *results) {
    int count = 0;
    do {
        const tl_value value = parse_value(p, OR);
        if (count == TL_POINTWISE_MAX_OUTPUTS)
            tl_build_fail(&p->builder, "split it", "it has more than %d results", count);
        else
            results[count++] =
                tl_build_convert(&p->builder, value, dtype == TL_DTYPE_AUTO ? value.dtype : dtype);
    } while (accept(p, ","));
    if (p->token.kind != TL_TOKEN_END) unexpected(p, "an operator");
    return count;
}

static void quote(const char *text, const char *fault, tl_error *err) {
    enum { SHOWN = 120 };
    const size_t place = (size_t)(fault - text), skipped = place > SHOWN ? place - SHOWN / 2 : 0;
    tl_error_prefix(err, "in \"%s%.*s%s\" at character %zu", skipped ? "..." : "", SHOWN,
                    text + skipped, strlen(text + skipped) > SHOWN ? "..." : "", place + 1);
}

static tl_expression *compile(const char *text, const tl_variable *variables, size_t count,
                              tl_dtype dtype, bool is_stepwise, tl_error *err) {
    if (dtype != TL_DTYPE_AUTO && !tl_dtype_is_number(dtype)) {
        tl_error_set(err, TL_E_INPUT, "choose a real dtype", "an expression cannot give %s",
                     tl_dtype_name(dtype));
        return NULL;
    }
    parser *p = calloc(1, sizeof *p);
    if (!p) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    p->builder.err = err;
    p->token = tl_token_at(p->fault = text);
    p->variables = variables;
    p->variable_count = count;
    p->is_stepwise = is_stepwise;
    tl_value results[TL_POINTWISE_MAX_OUTPUTS];
    parse_names(p);
    const int result_count = parse_results(p, dtype, results);
    tl_expression *made =
        p->builder.failed ? NULL : tl_build_finish(&p->builder, results, result_count);
    if (!made) quote(text, p->fault, err);
    free(p);
    return made;
}

tl_expression *tl_expression_compile(const char *text, const tl_variable *variables, size_t count,
                                     tl_dtype dtype, tl_error *err) {
    return compile(text, variables, count, dtype, false, err);
}

tl_expression *tl_expression_compile_stepwise(const char *text, const tl_variable *variables,
                                              size_t count, tl_dtype dtype, tl_error *err) {
    return compile(text, variables, count, dtype, true, err);
}
