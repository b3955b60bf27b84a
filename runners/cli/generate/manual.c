/* The manual page, in roff. */
#include "runners/cli/generate/generate.h"
#include <string.h>
#include <trueline/trueline.h>

static void put_line(FILE *out, const char *text, size_t length) {
    fputs("\\&", out);
    for (const char *at = text; at < text + length; at++) {
        switch (*at) {
        case '-': fputs("\\-", out); break;
        case '\\': fputs("\\e", out); break;
        case '\'': fputs("\\(aq", out); break;
        default: fputc(*at, out);
        }
    }
    fputc('\n', out);
}

static void put_text(FILE *out, const char *text) { put_line(out, text, strlen(text)); }

/* Indented lines are examples, and keep their shape. */
static void put_details(FILE *out, const char *text) {
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        if (!length) fputs(".PP\n", out);
        if (*text == ' ') fputs(".nf\n", out);
        if (length) put_line(out, text, length);
        if (*text == ' ') fputs(".fi\n", out);
    }
}

static void put_command(FILE *out, const tl_command *command) {
    char line[256];
    snprintf(line, sizeof line, "trueline %s %s", command->name, command->usage);
    fputs(".SS\n", out);
    put_text(out, line);
    snprintf(line, sizeof line, "It %s.", command->summary);
    put_text(out, line);
    for (size_t i = 0; tl_flag_at(command->name, i); i++) {
        const tl_flag *flag = tl_flag_at(command->name, i);
        tl_flag_usage(flag, line, sizeof line);
        fputs(".TP\n.B\n", out);
        put_text(out, line);
        put_text(out, flag->help);
    }
    fputs(".PP\n", out);
    put_details(out, command->details);
}

bool tl_generate_manual(FILE *out, tl_error *err) {
    (void)err;
    fprintf(out,
            ".TH TRUELINE 1 \"\" \"Trueline %s\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n"
            "trueline \\- check, time and compare numerical code\n.SH SYNOPSIS\n"
            ".B trueline\n.I COMMAND\n.RI [ OPTION ...]\n.SH DESCRIPTION\n",
            tl_version());
    put_details(out, TL_ABOUT);
    fputs(".SH COMMANDS\n", out);
    for (size_t i = 0; tl_command_at(i); i++) put_command(out, tl_command_at(i));
    fputs(".SH EXIT STATUS\n", out);
    put_details(out, TL_EXIT_STATUSES);
    fputs(".SH ENVIRONMENT\n.TP\n.B TRUELINE_PYTHON\nThe interpreter for the torch back end.\n"
          ".TP\n.B TRUELINE_ISA\nCaps the cpu back end at baseline, avx2 or avx512.\n"
          ".TP\n.B NO_COLOR\nTurns colour off.\n"
          ".SH SEE ALSO\nThe whole manual is in share/doc/trueline, under the installation's "
          "prefix.\n",
          out);
    return true;
}
