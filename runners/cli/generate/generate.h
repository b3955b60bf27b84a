/* Files made from the tables of commands, options and workloads. */
#ifndef TL_CLI_GENERATE_GENERATE_H
#define TL_CLI_GENERATE_GENERATE_H

#include "runners/cli/commands.h"

typedef bool tl_generator(FILE *out, tl_error *err);

tl_generator tl_generate_manual, tl_generate_bash, tl_generate_zsh, tl_generate_fish,
    tl_generate_schema;

#endif
