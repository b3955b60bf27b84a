#include "runners/check/suite.h"
#include "engine/base/typed.h"
#include "runners/process/scratch.h"
#include "runners/workloads/registry.h"
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char COMPILED[] = "compiled";
static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* A first call may compile an extension. */
static const char TIMEOUT[] = "10m";

typedef struct span {
    const char *start;
    size_t length;
} span;

static span whole(const char *text) { return (span){text, strlen(text)}; }

static bool is_same(span a, span b) {
    return a.length == b.length && strncmp(a.start, b.start, a.length) == 0;
}

/* Quotes what YAML, or a suite's variables, would read as something else. */
static void write_text(span text, FILE *out) {
    bool is_plain = text.length > 0 && isalnum((unsigned char)text.start[0]) &&
                    text.start[text.length - 1] != ':' && strncasecmp(text.start, "null", 4) != 0;
    for (size_t i = 0; i < text.length; i++)
        is_plain =
            is_plain && (isalnum((unsigned char)text.start[i]) || strchr("_./-", text.start[i]));
    if (!is_plain) fputc('"', out);
    for (const char *at = text.start; at < text.start + text.length; at++) {
        if (*at == '"' || *at == '\\') fputc('\\', out);
        if (at[0] == '$' && at[1] == '{') fputc('$', out);
        if (iscntrl((unsigned char)*at))
            fprintf(out, "\\x%02x", *at);
        else
            fputc(*at, out);
    }
    if (!is_plain) fputc('"', out);
}

static void write_key(const char *before, const char *key, const char *value, const char *after,
                      FILE *out) {
    if (!value) return;
    fprintf(out, "%s%s: ", before, key);
    write_text(whole(value), out);
    fputs(after, out);
}

/* Returns the KEY of a KEY=VALUE, or an empty text for a kernel. */
static span key_of(const char *operand) {
    const size_t length = strspn(operand, NAME_CHARACTERS);
    return (span){operand, operand[length] == '=' ? length : 0};
}

/* The function's name or, for ModelNew, the file's. */
static span short_name(const char *kernel) {
    const char *ending = strstr(kernel, ".py:"), *slash = strrchr(kernel, '/');
    if (ending) return whole(ending + strlen(".py:"));
    const char *file = slash ? slash + 1 : kernel;
    return (span){file, strcspn(file, ".")};
}

static span backend_name(const tl_check_request *request, const char *kernel) {
    const span name = short_name(kernel);
    bool is_taken =
        !name.length || is_same(name, whole(TL_REFERENCE_KERNEL)) || is_same(name, whole(COMPILED));
    for (const char *const *other = request->operands; *other; other++)
        if (*other != kernel && !key_of(*other).length && is_same(name, short_name(*other)))
            is_taken = true;
    return is_taken ? whole(kernel) : name;
}

static void write_backend(const tl_check_request *request, span name, const char *kernel,
                          bool compiles, FILE *out) {
    fputs("  - {name: ", out);
    write_text(name, out);
    write_key(", ", "kernel", kernel, "", out);
    write_key(", ", "python", request->python, "", out);
    fprintf(out, "%s, required: true}\n", compiles ? ", compile: true" : "");
}

static bool check_file(const char *function, tl_error *err) {
    char file[PATH_MAX];
    tl_function_file(function, file, sizeof file);
    const char *ending = strrchr(file, '.');
    if (!ending || strcmp(ending, ".py") != 0)
        return tl_fail(err, TL_E_INPUT, "write FILE.py:FUNCTION, FILE.py or KEY=VALUE",
                       "'%s' names no Python file", function);
    return access(file, R_OK) == 0 ||
           tl_fail(err, TL_E_INPUT, "check the path", "cannot read %s: %s", file, strerror(errno));
}

/* Returns the text up to the first comma that is outside brackets and quotes. */
static span first_value(const char *text) {
    const char *at = text;
    int depth = 0;
    for (char quote = 0; *at && (quote || depth > 0 || *at != ','); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *at))
            quote = *at;
        else if (!quote)
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return (span){text, (size_t)(at - text)};
}

/* 'float32' and float32 are one value, and so must name one case. */
static span without_needless_marks(span value) {
    while (value.length && value.start[0] == ' ') value = (span){value.start + 1, value.length - 1};
    if (value.length < 3 || !strchr("'\"", value.start[0])) return value;
    const span inner = {value.start + 1, value.length - 2};
    if (!isalpha((unsigned char)inner.start[0]) ||
        strspn(inner.start, NAME_CHARACTERS) != inner.length)
        return value;
    static const char *const literals[] = {"True", "False", "None", "true", "false"};
    for (size_t i = 0; i < TL_COUNT(literals); i++)
        if (is_same(inner, whole(literals[i]))) return value;
    return inner;
}

static bool write_axis(const char *operand, FILE *out, tl_error *err) {
    const span key = key_of(operand);
    fputs("      ", out);
    write_text(key, out);
    fputs(": [", out);
    for (const char *at = operand + key.length; *at;) {
        const span value = first_value(at + 1);
        if (!value.length)
            return tl_fail(err, TL_E_INPUT, "write KEY=A,B without spaces, and '' for no text",
                           "'%s' lacks a value", operand);
        if (*at == ',') fputs(", ", out);
        write_text(without_needless_marks(value), out);
        at = value.start + value.length;
    }
    fputs("]\n", out);
    return true;
}

static bool write_backends(const tl_check_request *request, FILE *out, tl_error *err) {
    fputs("backends:\n", out);
    bool has_kernel = request->compile;
    for (const char *const *operand = request->operands; *operand; operand++)
        has_kernel = has_kernel || !key_of(*operand).length;
    if (!has_kernel || !request->omits_baseline)
        write_backend(request, whole(TL_REFERENCE_KERNEL), TL_REFERENCE_KERNEL, false, out);
    if (request->compile) write_backend(request, whole(COMPILED), TL_REFERENCE_KERNEL, true, out);
    for (const char *const *operand = request->operands; *operand; operand++) {
        if (key_of(*operand).length) continue;
        if (!check_file(*operand, err)) return false;
        write_backend(request, backend_name(request, *operand), *operand, false, out);
    }
    return true;
}

bool tl_check_write_suite(const tl_check_request *request, FILE *out, tl_error *err) {
    if (!request->reference)
        return tl_fail(err, TL_E_INPUT, "add --reference FILE.py:FUNCTION, or a FILE.py with Model",
                       "there is no reference to check against");
    if (!check_file(request->reference, err) ||
        (request->inputs && !check_file(request->inputs, err)))
        return false;
    fputs("name: check\n", out);
    if (!write_backends(request, out, err)) return false;
    fputs("cases:\n  - workload: kernel\n", out);
    const char *const keys[][2] = {
        {"reference", request->reference}, {"inputs", request->inputs},
        {"hard", request->hard},           {"vary", request->vary},
        {"input", request->input},         {"backward", request->backward ? "true" : NULL},
        {"python", request->python},       {"timeout", TIMEOUT}};
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        write_key("    ", keys[i][0], keys[i][1], "\n", out);
    if (request->threads) fprintf(out, "    threads: %d\n", request->threads);
    const char *heading = "    matrix:\n";
    for (const char *const *operand = request->operands; *operand; operand++) {
        if (!key_of(*operand).length) continue;
        fputs(heading, out);
        heading = "";
        if (!write_axis(*operand, out, err)) return false;
    }
    return true;
}

/* The user has never seen that file. */
static void forget_place(const char *path, tl_error *err) {
    const size_t length = strlen(path);
    if (strncmp(err->cause, path, length) != 0) return;
    const char *rest = err->cause + length;
    tl_error_set(err, err->code, err->remedy, "%s", rest + strspn(rest, ":0123456789 "));
}

bool tl_check_load_suite(const tl_check_request *request, tl_suite **suite, tl_error *err) {
    char path[PATH_MAX];
    *suite = NULL;
    if (!tl_scratch_path("check.yaml", path, err)) return false;
    FILE *out = fopen(path, "we");
    const bool is_written = out && tl_check_write_suite(request, out, err);
    if (!out || fclose(out) != 0)
        return tl_fail(err, TL_E_IO, "check that TMPDIR has room", "cannot write %s: %s", path,
                       strerror(errno));
    if (!is_written) return false;
    const tl_suite_options options = {.folder = ".", .find_workload = tl_workload_find};
    if (tl_suite_load(path, &options, suite, err)) return true;
    forget_place(path, err);
    return false;
}
