#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include "results/secrets/secrets.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/host/progress.h"
#include "runners/process/guardian.h"
#include "runners/process/interrupt.h"
#include "runners/ranks/group.h"
#include "runners/server/serve.h"
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <trueline/trueline.h>
#include <unistd.h>

static const tl_command *const commands[] = {
    &tl_command_devices, &tl_command_list,    &tl_command_run,      &tl_command_verify,
    &tl_command_check,   &tl_command_collect, &tl_command_init,     &tl_command_gate,
    &tl_command_compare, &tl_command_bisect,  &tl_command_profile,  &tl_command_time,
    &tl_command_history, &tl_command_report,  &tl_command_import,   &tl_command_export,
    &tl_command_apply,   &tl_command_minify,  &tl_command_tune,     &tl_command_assess,
    &tl_command_convert, &tl_command_inspect, &tl_command_generate,
};

const tl_command *tl_command_at(size_t index) {
    return index < TL_COUNT(commands) ? commands[index] : NULL;
}

int tl_complain(const tl_error *err) {
    if (tl_interrupted()) return TL_EXIT_UNMEASURED;
    tl_error shown = *err;
    tl_make_printable(shown.cause);
    tl_make_printable(shown.remedy);
    fflush(stdout);
    fprintf(stderr, "trueline: %s\n", shown.cause);
    if (shown.remedy[0]) fprintf(stderr, "  %s\n", shown.remedy);
    const bool is_usage =
        err->code == TL_E_INPUT || err->code == TL_E_VERSION || err->code == TL_E_IO;
    return is_usage ? TL_EXIT_USAGE : TL_EXIT_UNMEASURED;
}

int tl_complain_also(int status, const tl_error *err) {
    return err->code ? tl_worse_status(status, tl_complain(err)) : status;
}

void tl_print_line(const char *format, ...) {
    char line[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    tl_make_printable(line);
    puts(line);
}

static void print_help(FILE *out) {
    fputs(TL_ABOUT "\nUsage: trueline COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < TL_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs(
        "\nExamples:\n"
        "  trueline run                          the quick suite, in under a minute\n"
        "  trueline run eigh --filter 'n=32'     part of a built-in suite\n"
        "  trueline verify conformance --backend cpu\n"
        "  trueline report --out report          writes report/index.html\n\n"
        "Exit status: " TL_EXIT_STATUSES
        "'trueline COMMAND --help' describes a command; 'trueline --version' gives the version.\n",
        out);
}

static int print_command_help(const tl_command *command) {
    enum { USAGE_WIDTH = 24 };
    printf("trueline %s: %s\n\nUsage: trueline %s %s\n%s", command->name, command->summary,
           command->name, command->usage, tl_flag_at(command->name, 0) ? "\nOptions:\n" : "");
    for (size_t i = 0; tl_flag_at(command->name, i); i++) {
        const tl_flag *flag = tl_flag_at(command->name, i);
        char usage[96];
        tl_flag_usage(flag, usage, sizeof usage);
        if (strlen(usage) > USAGE_WIDTH)
            printf("  %s\n  %*s %s\n", usage, USAGE_WIDTH, "", flag->help);
        else
            printf("  %-*s %s\n", USAGE_WIDTH, usage, flag->help);
    }
    printf("\n%s", command->details);
    return TL_EXIT_GOOD;
}

static const tl_command *find_command(const char *name, tl_error *err) {
    tl_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < TL_COUNT(commands); i++) {
        if (tl_same_name(name, commands[i]->name)) return commands[i];
        tl_suggest_offer(&suggestion, commands[i]->name);
    }
    if (name[0] == '-')
        tl_error_set(err, TL_E_INPUT, "put the command first, as in 'trueline run --json'",
                     "expected a command, not '%s'", name);
    else
        tl_suggest_error(&suggestion, "command", err);
    return NULL;
}

static bool check_operands(const tl_command *command, const tl_options *options, tl_error *err) {
    if (options->operands.count <= command->most_operands) return true;
    char remedy[sizeof err->remedy];
    snprintf(remedy, sizeof remedy, "usage: trueline %s %s", command->name, command->usage);
    return tl_fail(err, TL_E_INPUT, remedy, "unexpected argument '%s'",
                   options->operands.at[command->most_operands]);
}

static void ignore_signal(int number) { (void)number; }

static int run_command(const tl_command *command, char **argv) {
    tl_options options;
    tl_error err;
    /* A file that reaches its size limit should give an error, like a full disk. */
    signal(SIGXFSZ, ignore_signal);
    signal(SIGCHLD, SIG_DFL);
    const bool ready = tl_options_parse(argv, command->name, &options, &err) &&
                       check_operands(command, &options, &err) &&
                       tl_outputs_check_shared(&options, &err) && tl_guardian_start(&err);
    int status;
    if (!ready)
        status = tl_complain(&err);
    else if (options.help)
        status = print_command_help(command);
    else
        status = command->run(&options);
    tl_options_clear(&options);
    tl_guardian_dismiss();
    tl_interrupt_deliver();
    return status != TL_EXIT_GOOD || tl_flush(stdout, &err) ? status : tl_complain(&err);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return TL_EXIT_USAGE;
    }
    if (strcmp(argv[1], "worker") == 0 && argc == 3) return tl_worker_serve(argv[2]);
    if (strcmp(argv[1], "rank") == 0 && argc == 6) return tl_rank_serve(argv + 2);
    if (strcmp(argv[1], "--version") == 0) {
        printf("trueline %s\n", tl_version());
        return TL_EXIT_GOOD;
    }
    const bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
                            strcmp(argv[1], "help") == 0;
    if (wants_help && argc == 2) {
        print_help(stdout);
        return TL_EXIT_GOOD;
    }
    tl_secrets_learn_words((const char *const *)environ);
    tl_secrets_learn_words((const char *const *)argv);
    tl_error err = {0};
    const tl_command *command = find_command(argv[wants_help ? 2 : 1], &err);
    if (!command) return tl_complain(&err);
    return wants_help ? print_command_help(command) : run_command(command, argv);
}
