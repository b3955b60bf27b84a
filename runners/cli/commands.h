/* The commands. Each is one file and one line in main.c's list. */
#ifndef TL_CLI_COMMANDS_H
#define TL_CLI_COMMANDS_H

#include "results/base/status.h"
#include "runners/cli/options.h"

typedef struct tl_command {
    const char *name, *usage, *summary;
    size_t most_operands;
    const char *details;                   /* For its help, with examples. */
    int (*run)(const tl_options *options); /* Returns the exit status. */
} tl_command;

extern const tl_command tl_command_devices, tl_command_list, tl_command_run, tl_command_verify,
    tl_command_check, tl_command_apply, tl_command_export, tl_command_report, tl_command_gate,
    tl_command_compare, tl_command_minify, tl_command_assess, tl_command_convert,
    tl_command_inspect, tl_command_bisect, tl_command_profile, tl_command_time, tl_command_history,
    tl_command_generate, tl_command_collect, tl_command_tune, tl_command_import, tl_command_init;

/* Gives the commands one by one, and NULL past the last. */
const tl_command *tl_command_at(size_t index);

#define TL_ABOUT                                                                                   \
    "Trueline checks numerical code against a reference, times it beside the machine's\n"          \
    "limits, and stores the evidence.\n"
#define TL_EXIT_STATUSES                                                                           \
    "0 good, 1 a regression or a wrong result, 2 bad usage or input,\n"                            \
    "3 could not measure, 4 inconclusive.\n"

/* Prints the error, and returns the exit status that it calls for. */
int tl_complain(const tl_error *err);

/* Prints the error in `err`, if it holds one, and returns the worse of its status and `status`. */
int tl_complain_also(int status, const tl_error *err);

/* Prints to standard output with control characters replaced, and ends the line. */
void tl_print_line(const char *format, ...) TL_PRINTF(1, 2);

#endif
