/* The suite of `time`: the command workload without a file. */
#ifndef TL_TIME_COMMANDS_H
#define TL_TIME_COMMANDS_H

#include "runners/suite/suite.h"
#include "runners/time/parameters.h"

/* One command, with one combination of the parameters. */
typedef struct tl_timed_command {
    const char *name;      /* Its own, or else its text. */
    const char *long_name; /* That, with the parameters that its text does not use. */
    size_t combination;
    const char *const *setup, *const *cleanup; /* Either may be NULL. */
} tl_timed_command;

typedef struct tl_timed_commands {
    tl_suite *suite;      /* Its arena owns the rest. */
    tl_timed_command *at; /* There is one for each case. */
    tl_parameters parameters;
} tl_timed_commands;

/* The request's words must outlive the result. The caller frees its suite even on failure. */
bool tl_timed_commands_make(const tl_time_request *request, tl_timed_commands *made, tl_error *err);

#endif
