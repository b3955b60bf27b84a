#include "runners/cli/generate/generate.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"

static const struct {
    const char *name;
    tl_generator *write;
} kinds[] = {{"man", tl_generate_manual},
             {"bash", tl_generate_bash},
             {"zsh", tl_generate_zsh},
             {"fish", tl_generate_fish},
             {"schema", tl_generate_schema}};

static int generate(const tl_options *options) {
    tl_suggestion suggestion = {.typed = options->operands.count ? options->operands.at[0] : ""};
    tl_error err;
    for (size_t i = 0; i < TL_COUNT(kinds); i++) {
        if (tl_same_name(suggestion.typed, kinds[i].name))
            return kinds[i].write(stdout, &err) ? TL_EXIT_GOOD : tl_complain(&err);
        tl_suggest_offer(&suggestion, kinds[i].name);
    }
    if (options->operands.count)
        tl_suggest_error(&suggestion, "kind of file", &err);
    else
        tl_error_set(&err, TL_E_INPUT, "for example: trueline generate bash",
                     "generate needs a kind of file");
    return tl_complain(&err);
}

const tl_command tl_command_generate = {
    .name = "generate",
    .usage = "man|bash|zsh|fish|schema",
    .summary = "prints the manual page, a shell's completion or the suites' JSON Schema",
    .most_operands = 1,
    .details = "An installation has them all under share/.\n\n"
               "Examples:\n"
               "  source <(trueline generate bash)\n"
               "  trueline generate man | man -l -\n"
               "  trueline generate schema > trueline.schema.json\n",
    .run = generate};
