/* What a tool printed, as lines and words. */
#ifndef TL_RESULTS_IMPORT_LINES_H
#define TL_RESULTS_IMPORT_LINES_H

#include <stddef.h>
#include <trueline/error.h>

/* The lines have no colours, and no spaces at their ends. */
typedef struct tl_lines {
    char **at;
    size_t count;
    char *text; /* It holds them all. */
} tl_lines;

/* Splits a copy of the text. The caller frees `lines`, unless this fails. */
bool tl_lines_split(const char *text, tl_lines *lines, tl_error *err);
void tl_lines_free(tl_lines *lines);

/* Returns the index of the first line that matches the glob, less its indentation, or the count. */
size_t tl_lines_find(const tl_lines *lines, const char *glob);

/* Returns the text without its leading spaces and tabs. */
const char *tl_unindented(const char *text);

/* Returns the rest of the text if it begins with `start`, and NULL otherwise. */
const char *tl_after(const char *text, const char *start);

enum { TL_MOST_WORDS = 128, TL_WORD_ROOM = 64 };

/* A line's last words, each cut to fit. */
typedef struct tl_words {
    size_t count;
    char at[TL_MOST_WORDS][TL_WORD_ROOM];
    const char *start[TL_MOST_WORDS]; /* Each one's place in the line. */
} tl_words;

/* Splits a line at spaces, tabs and any of `marks`. */
void tl_words_split(const char *line, const char *marks, tl_words *words);

/* Returns the word at `index` as a finite number, or NaN if there is no such word or number. */
double tl_word_number(const tl_words *words, size_t index);

/* Returns the seconds that the word at `index` and the unit after it say, or NaN. */
double tl_word_seconds(const tl_words *words, size_t index);

#endif
