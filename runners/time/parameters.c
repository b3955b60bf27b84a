#include "runners/time/parameters.h"

#include "results/secrets/secrets.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COMBINATIONS = 100000, MOST_DIGITS = 15 };
static const char DIGITS[] = "0123456789";

static bool fail_too_many(tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "give fewer values, or a larger step",
                   "the parameters have more than %d combinations", MOST_COMBINATIONS);
}

/* A backslash keeps a comma or another backslash. */
static bool read_list(tl_arena *arena, const char *text, tl_parameter *parameter, tl_error *err) {
    char *end = tl_arena_array(arena, strlen(text) + 1, 1, err);
    parameter->values = tl_arena_array(arena, strlen(text) + 1, sizeof(char *), err);
    if (!end || !parameter->values) return false;
    parameter->values[parameter->count++] = end;
    for (const char *at = text; *at; at++, end++) {
        if (*at == ',') {
            parameter->values[parameter->count++] = end + 1;
            continue;
        }
        if (*at == '\\' && (at[1] == ',' || at[1] == '\\')) at++;
        *end = *at;
    }
    return true;
}

typedef struct decimal {
    double value;
    int places;
} decimal;

static bool read_decimal(const char *text, decimal *number, tl_error *err) {
    const char *digits = text + (*text == '-' || *text == '+');
    const size_t whole = strspn(digits, DIGITS);
    const char *fraction = digits + whole + (digits[whole] == '.');
    const size_t places = strspn(fraction, DIGITS);
    *number = (decimal){strtod(text, NULL), (int)places};
    return (whole + places > 0 && whole + places <= MOST_DIGITS && !fraction[places]) ||
           tl_fail(err, TL_E_INPUT, "for example: -P threads 1 8, or -P delay 0.3 0.7 -D 0.2",
                   "'%s' is not a decimal number of at most %d digits", text, MOST_DIGITS);
}

/* It counts in units of the last decimal place, so that 0.1 + 0.2 is not past 0.3. */
static bool read_scan(tl_arena *arena, const tl_time_request *request, tl_parameter *parameter,
                      tl_error *err) {
    decimal first, last, step;
    if (!read_decimal(request->scan[1], &first, err) ||
        !read_decimal(request->scan[2], &last, err) ||
        !read_decimal(request->step ? request->step : "1", &step, err))
        return false;
    if (!request->step && (first.places || last.places))
        return tl_fail(err, TL_E_INPUT, "add one, as in -D 0.1",
                       "a scan of fractions needs a step");
    if (step.value <= 0 || last.value < first.value)
        return tl_fail(err, TL_E_INPUT, "give the least value first, and a step above 0",
                       "the scan of '%s' has no values", parameter->name);
    const int places = first.places > step.places ? first.places : step.places;
    const double scale = pow(10, fmax(places, last.places));
    const double start = round(first.value * scale), stride = round(step.value * scale);
    const double count = floor((round(last.value * scale) - start) / stride) + 1;
    if (count > MOST_COMBINATIONS) return fail_too_many(err);
    parameter->count = (size_t)count;
    parameter->values = tl_arena_array(arena, parameter->count, sizeof(char *), err);
    if (!parameter->values) return false;
    for (size_t i = 0; i < parameter->count; i++) {
        const double value = (start + (double)i * stride) / scale;
        parameter->values[i] = tl_arena_print(arena, err, "%.*f", i ? places : first.places, value);
        if (!parameter->values[i]) return false;
    }
    return true;
}

static bool read_parameter(tl_arena *arena, const tl_time_request *request, size_t index,
                           tl_parameter *all, tl_error *err) {
    tl_parameter *parameter = &all[index];
    parameter->name = request->scan[0] ? request->scan[0] : request->lists[2 * index];
    parameter->mark = tl_arena_print(arena, err, "{%s}", parameter->name);
    if (!parameter->mark) return false;
    for (size_t i = 0; i < index; i++)
        if (strcmp(all[i].name, parameter->name) == 0)
            return tl_fail(err, TL_E_INPUT, "put all its values in one list, with commas",
                           "the parameter '%s' is given twice", parameter->name);
    if (request->scan[0]) return read_scan(arena, request, parameter, err);
    if (!read_list(arena, request->lists[2 * index + 1], parameter, err)) return false;
    for (size_t i = 0; i < parameter->count; i++)
        tl_secrets_learn(parameter->name, parameter->values[i]);
    return true;
}

bool tl_parameters_read(tl_arena *arena, const tl_time_request *request, tl_parameters *parameters,
                        tl_error *err) {
    *parameters = (tl_parameters){.combinations = 1};
    if (request->scan[0] && (request->lists[0] || request->scan[3]))
        return tl_fail(err, TL_E_INPUT, "for several parameters, give each a list with -L",
                       "--parameter-scan must be the only parameter");
    if (request->step && !request->scan[0])
        return tl_fail(err, TL_E_INPUT, "for example: -P delay 0.3 0.7 -D 0.2",
                       "--parameter-step-size needs --parameter-scan");
    while (request->lists[2 * parameters->count]) parameters->count++;
    if (request->scan[0]) parameters->count = 1;
    parameters->at = tl_arena_array(arena, parameters->count + 1, sizeof *parameters->at, err);
    if (!parameters->at) return false;
    for (size_t i = 0; i < parameters->count; i++) {
        if (!read_parameter(arena, request, i, parameters->at, err)) return false;
        parameters->combinations *= parameters->at[i].count;
        if (parameters->combinations > MOST_COMBINATIONS) return fail_too_many(err);
    }
    return true;
}

const char *tl_parameter_value(const tl_parameters *parameters, size_t index, size_t combination) {
    for (size_t i = 0; i < index; i++) combination /= parameters->at[i].count;
    return parameters->at[index].values[combination % parameters->at[index].count];
}

/* Returns the index of the parameter whose mark begins the text, or their count. */
static size_t find_mark(const tl_parameters *parameters, const char *text) {
    for (size_t i = 0; i < parameters->count; i++)
        if (strncmp(text, parameters->at[i].mark, strlen(parameters->at[i].mark)) == 0) return i;
    return parameters->count;
}

const char *tl_parameters_fill(tl_arena *arena, const tl_parameters *parameters, size_t combination,
                               const char *text, tl_error *err) {
    char *filled = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&filled, &length);
    while (out && *text) {
        const size_t index = find_mark(parameters, text);
        if (index == parameters->count) {
            fputc(*text, out);
            text++;
        } else {
            fputs(tl_parameter_value(parameters, index, combination), out);
            text += strlen(parameters->at[index].mark);
        }
    }
    const bool ok = (out && fclose(out) == 0) || tl_fail_memory(err);
    const char *kept = ok ? tl_arena_text(arena, filled, length, err) : NULL;
    free(filled);
    return kept;
}
