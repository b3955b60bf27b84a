/* The parameters of `time`, whose values replace {NAME} in commands. */
#ifndef TL_TIME_PARAMETERS_H
#define TL_TIME_PARAMETERS_H

#include "runners/suite/arena.h"
#include "runners/time/request.h"

typedef struct tl_parameter {
    const char *name;
    const char *mark; /* The name in braces. */
    const char **values;
    size_t count;
} tl_parameter;

typedef struct tl_parameters {
    tl_parameter *at;
    size_t count;
    size_t combinations; /* It is 1 if there are no parameters. */
} tl_parameters;

/* Reads the request's lists or its scan. The arena owns the result. */
bool tl_parameters_read(tl_arena *arena, const tl_time_request *request, tl_parameters *parameters,
                        tl_error *err);

/* Returns a parameter's value in one combination. The first parameter varies fastest. */
const char *tl_parameter_value(const tl_parameters *parameters, size_t index, size_t combination);

/* Returns the text with values in place of marks, owned by the arena. NULL if memory ran out. */
const char *tl_parameters_fill(tl_arena *arena, const tl_parameters *parameters, size_t combination,
                               const char *text, tl_error *err);

#endif
