#include "runners/time/commands.h"
#include "runners/suite/arena.h"
#include "runners/workloads/registry.h"
#include <string.h>

static const double LONGEST_COMMAND_SECONDS = 3600;
static const char BLANKS[] = " \t", SPECIAL_TO_A_SHELL[] = "|&;<>()$`\\\"'*?[#~!\n";

/* A shell's own start would be timed too, so it is used only where the text needs one. */
static const char *const *split(tl_arena *arena, const char *command, tl_error *err) {
    const char *const through_shell[] = {"sh", "-c", command, NULL};
    const char **words =
        tl_arena_array(arena, strlen(command) + TL_COUNT(through_shell), sizeof *words, err);
    char *rest = tl_arena_text(arena, command, strlen(command), err);
    if (!words || !rest) return NULL;
    size_t count = 0;
    while (rest) {
        const char *word = strsep(&rest, BLANKS);
        if (!word[0]) continue;
        words[count] = word;
        count++;
    }
    if (count == 0) {
        tl_error_set(err, TL_E_INPUT, "quote each command, as in 'sleep 0.1'",
                     "a command is empty");
        return NULL;
    }
    if (strpbrk(command, SPECIAL_TO_A_SHELL) || strchr(words[0], '='))
        memcpy(words, through_shell, sizeof through_shell);
    return words;
}

/* A command that is given again is numbered. NULL on failure. */
static const char *identity_of(tl_arena *arena, const char *const *commands, size_t index,
                               tl_error *err) {
    size_t repeats = 0;
    for (size_t i = 0; i < index; i++) repeats += strcmp(commands[i], commands[index]) == 0;
    if (repeats == 0) return commands[index];
    return tl_arena_print(arena, err, "%s (%zu)", commands[index], repeats + 1);
}

static bool add_case(tl_suite *suite, const char *const *commands, const char *prepare,
                     tl_error *err) {
    const size_t index = suite->case_count;
    tl_suite_case *c = &suite->cases[index];
    *c = (tl_suite_case){.identity = identity_of(suite->arena, commands, index, err),
                         .workload = &tl_workload_command,
                         .params = tl_attrs_new(),
                         .settings = {.threads = 1,
                                      .timeout = LONGEST_COMMAND_SECONDS,
                                      .threshold = TL_USUAL_THRESHOLD},
                         .run = split(suite->arena, commands[index], err)};
    suite->case_count++;
    if (!c->params) return tl_fail_memory(err);
    if (!c->identity || !c->run || !tl_attrs_set_text(c->params, "run", commands[index], err))
        return false;
    if (!prepare) return true;
    c->prepare = split(suite->arena, prepare, err);
    return c->prepare && tl_attrs_set_text(c->params, "prepare", prepare, err);
}

bool tl_suite_of_commands(const char *const *commands, const char *prepare, tl_suite **suite,
                          tl_error *err) {
    tl_suite *made = tl_suite_new();
    *suite = made;
    if (!made) return tl_fail_memory(err);
    size_t count = 0;
    while (commands[count]) count++;
    if (count == 0)
        return tl_fail(err, TL_E_INPUT, "for example: trueline time 'gzip -1k big' 'gzip -9k big'",
                       "time needs a command");
    made->name = "time";
    made->cases = tl_arena_array(made->arena, count, sizeof *made->cases, err);
    if (!made->cases) return false;
    while (made->case_count < count)
        if (!add_case(made, commands, prepare, err)) return false;
    return true;
}
