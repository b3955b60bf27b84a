#include "results/import/lines.h"

#include "results/base/array.h"
#include "results/base/text_file.h"
#include "results/import/sheet/spellings.h"
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

static const char BLANKS[] = " \t";

/* No tool's sign needs more of a line, and a whole JSON file may be one. */
enum { MOST_SIGN_BYTES = 1024 };

/* Copies a line without a terminal's control sequences, and returns the end of the copy. */
static char *copy_plain(const char *line, char *copy) {
    char *end = copy;
    while (*line && *line != '\r' && *line != '\n') {
        if (line[0] == '\033' && line[1] == '[') {
            line += 2 + strspn(line + 2, "0123456789;?");
            if (*line >= '@') line++;
        } else {
            *end++ = *line++;
        }
    }
    while (end > copy && strchr(BLANKS, end[-1])) end--;
    *end = '\0';
    return end;
}

bool tl_lines_split(const char *text, tl_lines *lines, tl_error *err) {
    *lines = (tl_lines){.text = malloc(strlen(text) + 1)};
    char *next = lines->text;
    if (!next) return tl_fail_memory(err);
    for (; *text; text = tl_next_line(text)) {
        char **line = tl_append(&lines->at, &lines->count, sizeof *line);
        if (!line) {
            tl_lines_free(lines);
            return tl_fail_memory(err);
        }
        *line = next;
        next = copy_plain(text, next) + 1;
    }
    return true;
}

void tl_lines_free(tl_lines *lines) {
    free(lines->at);
    free(lines->text);
}

size_t tl_lines_find(const tl_lines *lines, const char *glob) {
    char start[MOST_SIGN_BYTES + 1];
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = tl_unindented(lines->at[i]);
        *(char *)mempcpy(start, line, strnlen(line, MOST_SIGN_BYTES)) = '\0';
        if (fnmatch(glob, start, 0) == 0) return i;
    }
    return lines->count;
}

const char *tl_unindented(const char *text) { return text + strspn(text, BLANKS); }

const char *tl_after(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool parts_words(char letter, const char *marks) {
    return strchr(BLANKS, letter) || strchr(marks, letter);
}

void tl_words_split(const char *line, const char *marks, tl_words *words) {
    const char *at = line + strlen(line);
    for (size_t seen = 0; at > line && seen < TL_MOST_WORDS;) {
        at--;
        seen += !parts_words(*at, marks) && (at == line || parts_words(at[-1], marks));
    }
    words->count = 0;
    while (*at) {
        int length = 0;
        while (!parts_words(at[length], marks)) length++;
        if (length) {
            words->start[words->count] = at;
            snprintf(words->at[words->count++], TL_WORD_ROOM, "%.*s", length, at);
        }
        at += length ? length : 1;
    }
}

double tl_word_number(const tl_words *words, size_t index) {
    char plain[TL_NUMBER_ROOM];
    if (index >= words->count || !tl_plain_number(words->at[index], '.', plain)) return NAN;
    const double number = strtod(plain, NULL);
    return isfinite(number) ? number : NAN;
}

double tl_word_seconds(const tl_words *words, size_t index) {
    const double number = tl_word_number(words, index);
    if (isnan(number) || index + 1 == words->count) return NAN;
    const double per_second = tl_unit_named(words->at[index + 1]).per_second;
    return per_second ? number / per_second : NAN;
}
