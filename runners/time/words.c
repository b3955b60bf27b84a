#include "runners/time/words.h"

#include <string.h>

static const char BLANKS[] = " \t\n", SPECIAL_TO_A_SHELL[] = "|&;<>()$`\\\"'*?[#~!\n";
static const char ESCAPED_IN_QUOTES[] = "$`\"\\\n";
enum { WORDS_AFTER_A_SHELL = 3 }; /* They are -c, the command and NULL. */

/* Copies a word without its quotes and backslashes, by a shell's rules, and steps past it. False
 * if a quote is left open. */
static bool copy_word(const char **cursor, char *word) {
    const char *at = *cursor;
    char quote = 0;
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'' && (!quote || strchr(ESCAPED_IN_QUOTES, at[1]))) {
            at++;
            if (*at != '\n') *word++ = *at;
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else {
            *word++ = *at;
        }
    }
    *cursor = at;
    return !quote;
}

/* The list has room for what follows a shell. */
static const char **split(tl_arena *arena, const char *text, tl_error *err) {
    const size_t length = strlen(text);
    const char **words = tl_arena_array(arena, length + WORDS_AFTER_A_SHELL, sizeof *words, err);
    char *room = tl_arena_array(arena, length + 1, 1, err);
    if (!words || !room) return NULL;
    const char *at = text + strspn(text, BLANKS);
    for (size_t count = 0; *at && *at != '#'; count++) {
        if (!copy_word(&at, room)) {
            tl_error_set(err, TL_E_INPUT, "close it, or put a backslash before it",
                         "a quote is left open in: %s", text);
            return NULL;
        }
        words[count] = room;
        room += strlen(room) + 1;
        at += strspn(at, BLANKS);
    }
    if (words[0]) return words;
    tl_error_set(err, TL_E_INPUT, "quote each command, as in 'sleep 0.1'", "a command is empty");
    return NULL;
}

/* A shell's own start would be timed too, so one is used only where the text needs it. */
static bool needs_shell(const char *command) {
    static const char *const only_in_a_shell[] = {
        ".",    ":",   "alias", "cd",    "command", "eval", "exec",   "exit",  "export", "hash",
        "read", "set", "shift", "times", "trap",    "type", "ulimit", "umask", "unset",  "wait"};
    const char *first = command + strspn(command, BLANKS);
    const size_t length = strcspn(first, BLANKS);
    for (size_t i = 0; i < TL_COUNT(only_in_a_shell); i++)
        if (strlen(only_in_a_shell[i]) == length && strncmp(first, only_in_a_shell[i], length) == 0)
            return true;
    return strpbrk(command, SPECIAL_TO_A_SHELL) || memchr(first, '=', length);
}

const char *const *tl_command_words(tl_arena *arena, const char *command, const char *shell,
                                    tl_error *err) {
    if (!shell || strcmp(shell, "default") == 0) shell = needs_shell(command) ? "sh" : "none";
    if (strcmp(shell, "none") == 0) return split(arena, command, err);
    const char **words = split(arena, shell, err);
    if (!words) return NULL;
    size_t count = 0;
    while (words[count]) count++;
    words[count] = "-c";
    words[count + 1] = command;
    return words;
}
