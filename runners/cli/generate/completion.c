/* Shell completion. Commands, options and choices are ours, and hold nothing that a shell reads. */
#include "runners/cli/generate/generate.h"
#include "runners/host/quote.h"
#include "runners/measure/suites.h"
#include <string.h>
#include <trueline/trueline.h>

static void put_alternatives(FILE *out, const char *text) {
    for (; *text; text++) fputc(*text == '|' ? ' ' : *text, out);
}

static bool has_choices(const char *text) {
    return text && strchr(text, '|') &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789|_-")];
}

static void put_suites(FILE *out) {
    glob_t paths;
    tl_suites_find_builtin(&paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = strrchr(paths.gl_pathv[i], '/') + 1;
        fprintf(out, "%.*s ", (int)strcspn(name, "."), name);
    }
    globfree(&paths);
}

/* The words worth offering for a command's operands, or for an option's value. */
static void put_words(FILE *out, const char *name, const char *pattern) {
    if (has_choices(pattern)) {
        put_alternatives(out, pattern);
    } else if (strcmp(name, "backend") == 0) {
        for (size_t i = 0; tl_backend_name_at(i); i++) fprintf(out, "%s ", tl_backend_name_at(i));
        fputs("torch mpi openshmem", out);
    } else if (strstr(pattern, "SUITE")) {
        put_suites(out);
    } else if (strstr(pattern, "RUN")) {
        fputs("latest", out);
    } else if (strncmp(pattern, "OP", 2) == 0) {
        for (size_t i = 0; tl_op_def_at(i); i++) fprintf(out, "%s ", tl_op_def_at(i)->name);
    }
}

static bool takes_files(const char *pattern) {
    static const char *const words[] = {"FILE", "PATH", "SUITE", "SIDE",
                                        "RUN",  "CMD",  "DIR",   "IN OUT"};
    bool found = false;
    for (size_t i = 0; i < TL_COUNT(words); i++) found |= strstr(pattern, words[i]) != NULL;
    return found;
}

static void put_bash_case(FILE *out, const char *command, const char *name, const char *pattern) {
    fprintf(out, "        %s%s%s) words='", command, *name ? ":--" : ":*", name);
    put_words(out, name, pattern);
    fprintf(out, "'%s ;;\n", takes_files(pattern) ? " files=yes" : "");
}

/* Sets `words` and `files` from `command`, `previous` and `current`. */
static void put_chooser(FILE *out) {
    fputs("    case $command:$current in\n    :*) words='help", out);
    for (size_t i = 0; tl_command_at(i); i++) fprintf(out, " %s", tl_command_at(i)->name);
    fputs(" --help --version' ;;\n", out);
    for (size_t i = 0; tl_command_at(i); i++) {
        const tl_command *command = tl_command_at(i);
        fprintf(out, "    %s:-*) words='--help", command->name);
        for (size_t k = 0; tl_flag_at(command->name, k); k++) {
            const tl_flag *flag = tl_flag_at(command->name, k);
            fprintf(out, " --%s", flag->name);
        }
        fputs("' ;;\n", out);
    }
    fputs("    *)\n        case $command:$previous in\n", out);
    for (size_t i = 0; tl_command_at(i); i++) {
        const tl_command *command = tl_command_at(i);
        for (size_t k = 0; tl_flag_at(command->name, k); k++) {
            const tl_flag *flag = tl_flag_at(command->name, k);
            if (flag->value) put_bash_case(out, command->name, flag->name, flag->value);
        }
        put_bash_case(out, command->name, "", command->usage);
    }
    fputs("        esac\n        ;;\n    esac\n", out);
}

bool tl_generate_bash(FILE *out, tl_error *err) {
    (void)err;
    fputs("# shellcheck shell=bash\n_trueline() {\n"
          "    local current=$2 previous=$3 command='' words='' files=''\n"
          "    [ \"$COMP_CWORD\" -eq 1 ] || command=${COMP_WORDS[1]#help}\n",
          out);
    put_chooser(out);
    fputs("    mapfile -t COMPREPLY < <(\n        compgen -W \"$words\" -- \"$current\"\n"
          "        [ -z \"$files\" ] || compgen -f -- \"$current\"\n    )\n}\n"
          "complete -o filenames -F _trueline trueline\n",
          out);
    return true;
}

bool tl_generate_zsh(FILE *out, tl_error *err) {
    (void)err;
    fputs("#compdef trueline\n_trueline_choose() {\n    local words='' files=''\n", out);
    put_chooser(out);
    fputs("    offered=$words with_files=$files\n}\n"
          "local current=$words[CURRENT] previous=$words[CURRENT-1] command='' offered with_files\n"
          "(( CURRENT == 2 )) || command=${words[2]#help}\n"
          "_trueline_choose\ncompadd -- ${=offered}\n[[ -z $with_files ]] || _files\n",
          out);
    return true;
}

static void put_fish_line(FILE *out, const tl_command *command, const tl_flag *option) {
    const char *pattern = option ? option->value : command->usage;
    fprintf(out, "complete -c trueline -n '__fish_seen_subcommand_from %s'", command->name);
    if (option) {
        fprintf(out, " -l %s%s -d ", option->name, pattern ? " -r" : "");
        tl_write_quoted(option->help, out);
    }
    fputs(pattern && takes_files(pattern) ? " -F -a '" : " -f -a '", out);
    if (pattern) put_words(out, option ? option->name : "", pattern);
    fputs("'\n", out);
}

bool tl_generate_fish(FILE *out, tl_error *err) {
    (void)err;
    for (size_t i = 0; tl_command_at(i); i++) {
        const tl_command *command = tl_command_at(i);
        fprintf(out, "complete -c trueline -n __fish_use_subcommand -f -a %s -d ", command->name);
        tl_write_quoted(command->summary, out);
        fputc('\n', out);
        put_fish_line(out, command, NULL);
        for (size_t k = 0; tl_flag_at(command->name, k); k++) {
            const tl_flag *flag = tl_flag_at(command->name, k);
            put_fish_line(out, command, flag);
        }
    }
    return true;
}
