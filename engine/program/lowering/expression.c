/* The arithmetic in which a .pt2 states sizes and guards. */
#include "engine/program/lowering/sizes.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST = 64, LONGEST_NAME = 128 };

typedef struct parser {
    tl_symbols *symbols;
    const char *at;
    int depth;
    bool failed;
} parser;

bool tl_symbols_set(tl_symbols *symbols, const char *name, double value, tl_error *err) {
    void **slot = tl_map_slot(&symbols->values, name, err);
    if (!slot) return false;
    if (!*slot) *slot = malloc(sizeof value);
    if (!*slot) return tl_fail_memory(err);
    *(double *)*slot = value;
    return true;
}

void tl_symbols_clear(tl_symbols *symbols) { tl_map_clear(&symbols->values, free); }

static bool take(parser *p, const char *token) {
    p->at += strspn(p->at, " ");
    const size_t length = strlen(token);
    if (p->failed || strncmp(p->at, token, length) != 0) return false;
    p->at += length;
    return true;
}

static void expect(parser *p, const char *token) { p->failed |= !take(p, token); }

/* Appends a word, which may be in quotes, to `name`. */
static void read_word(parser *p, char name[LONGEST_NAME]) {
    const bool quoted = take(p, "'");
    size_t used = strlen(name);
    while (used + 1 < LONGEST_NAME && *p->at &&
           (quoted ? *p->at != '\'' : isalnum((unsigned char)*p->at) || strchr("_.", *p->at)))
        name[used++] = *p->at++;
    name[used] = '\0';
    if (quoted) expect(p, "'");
}

static double look_up(parser *p, const char *name) {
    const double *known = tl_map_find(&p->symbols->values, name);
    if (!known) snprintf(p->symbols->unknown, sizeof p->symbols->unknown, "%s", name);
    return known ? *known : p->symbols->guess;
}

static double read_symbol(parser *p) {
    char name[LONGEST_NAME] = "";
    read_word(p, name);
    p->at += strcspn(p->at, ")");
    expect(p, ")");
    return look_up(p, name);
}

/* L['batch']['ids'].size()[0] is dimension 0 of the input that export calls batch_ids. */
static double read_dimension(parser *p) {
    char name[LONGEST_NAME] = "";
    for (bool more = true; more;) {
        read_word(p, name);
        expect(p, "]");
        more = take(p, "[");
        const size_t used = strlen(name);
        snprintf(name + used, LONGEST_NAME - used, "%s", more ? "_" : ".");
    }
    expect(p, ".size()[");
    read_word(p, name);
    expect(p, "]");
    for (char *letter = name; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    return look_up(p, name);
}

static double sum(double a, double b) { return a + b; }
static double difference(double a, double b) { return a - b; }
static double product(double a, double b) { return a * b; }
static double quotient(double a, double b) { return a / b; }
static double floor_quotient(double a, double b) { return floor(a / b); }
static double ceil_quotient(double a, double b) { return ceil(a / b); }
static double modulo(double a, double b) { return a - b * floor(a / b); }
static double either(double a, double b) { return a != 0 || b != 0; }
static double both(double a, double b) { return a != 0 && b != 0; }
static double equal(double a, double b) { return a == b; }
static double unequal(double a, double b) { return a != b; }
static double less(double a, double b) { return a < b; }
static double at_most(double a, double b) { return a <= b; }
static double greater(double a, double b) { return a > b; }
static double at_least(double a, double b) { return a >= b; }

typedef struct binary {
    const char *name;
    double (*apply)(double a, double b);
    int precedence;
} binary;

/* Each is applied to its arguments from left to right. */
static const binary functions[] = {{"Integer", sum, 0},
                                   {"Add", sum, 0},
                                   {"Mul", product, 0},
                                   {"Pow", pow, 0},
                                   {"PowByNatural", pow, 0},
                                   {"Rational", quotient, 0},
                                   {"FloorDiv", floor_quotient, 0},
                                   {"CleanDiv", floor_quotient, 0},
                                   {"CeilDiv", ceil_quotient, 0},
                                   {"Mod", modulo, 0},
                                   {"PythonMod", modulo, 0},
                                   {"Max", fmax, 0},
                                   {"Min", fmin, 0}};

enum { NOT_PRECEDENCE = 3, SIGN_PRECEDENCE = 6 };
static const binary operators[] = {{"or ", either, 1},
                                   {"and ", both, 2},
                                   {"==", equal, 3},
                                   {"!=", unequal, 3},
                                   {"<=", at_most, 3},
                                   {">=", at_least, 3},
                                   {"<", less, 3},
                                   {">", greater, 3},
                                   {"+", sum, 4},
                                   {"-", difference, 4},
                                   {"**", pow, 7},
                                   {"*", product, 5},
                                   {"//", floor_quotient, 5},
                                   {"/", quotient, 5},
                                   {"%", modulo, 5}};

static double combine(const binary *op, double a, double b) {
    return isnan(a) || isnan(b) ? NAN : op->apply(a, b);
}

static double read_expression(parser *p, int precedence);

static double read_call(parser *p) {
    char name[LONGEST_NAME] = "";
    read_word(p, name);
    expect(p, "(");
    if (strcmp(name, "Symbol") == 0) return read_symbol(p);
    const binary *function = functions;
    while (function < functions + TL_COUNT(functions) && strcasecmp(function->name, name) != 0)
        function++;
    p->failed |= function == functions + TL_COUNT(functions);
    if (p->failed) return NAN;
    double value = read_expression(p, 0);
    while (take(p, ",")) value = combine(function, value, read_expression(p, 0));
    expect(p, ")");
    return value;
}

static double read_operand(parser *p) {
    if (take(p, "not ")) {
        const double value = read_expression(p, NOT_PRECEDENCE);
        return isnan(value) ? value : value == 0;
    }
    if (take(p, "-")) return -read_expression(p, SIGN_PRECEDENCE);
    if (take(p, "$0")) return look_up(p, "$0");
    if (take(p, "$1")) return look_up(p, "$1");
    if (take(p, "L[")) return read_dimension(p);
    if (take(p, "(")) {
        const double value = read_expression(p, 0);
        expect(p, ")");
        return value;
    }
    if (!isdigit((unsigned char)*p->at)) return read_call(p);
    char *end;
    const double value = (double)strtoll(p->at, &end, 10);
    p->at = end;
    return value;
}

static const binary *take_operator(parser *p, int precedence) {
    const char *before = p->at;
    for (const binary *op = operators; op < operators + TL_COUNT(operators); op++) {
        if (!take(p, op->name)) continue;
        if (op->precedence >= precedence) return op;
        break;
    }
    p->at = before;
    return NULL;
}

static double read_expression(parser *p, int precedence) {
    p->failed |= p->depth == DEEPEST;
    if (p->failed) return NAN;
    p->depth++;
    double value = read_operand(p);
    for (const binary *op; (op = take_operator(p, precedence));)
        value = combine(op, value, read_expression(p, op->precedence + 1));
    p->depth--;
    return value;
}

double tl_symbols_evaluate(tl_symbols *symbols, const char *text) {
    parser p = {.symbols = symbols, .at = text};
    symbols->unknown[0] = '\0';
    const double value = read_expression(&p, 0);
    return p.failed || p.at[strspn(p.at, " ")] ? NAN : value;
}
