/* Reading a result file as text, and that text as JSON. Every command reads such files here. */
#ifndef TL_RESULTS_BASE_TEXT_FILE_H
#define TL_RESULTS_BASE_TEXT_FILE_H

#include <json-c/json.h>
#include <trueline/error.h>

/* Reads the file as UTF-8 without a byte order mark. Its encoding is that of its mark, or else
 * `encoding`, or UTF-8 if that is NULL. The caller frees `*text`, which is NULL after a failure. */
bool tl_text_file_read(const char *path, const char *encoding, char **text, tl_error *err);

/* Returns the place after the line at `text`, whether that ends in LF, CRLF or CR. */
const char *tl_next_line(const char *text);

/* Returns the number, from 1, of the line of `text` that holds `place`. */
size_t tl_line_number(const char *text, const char *place);

/* Returns where the JSON begins, which may be below lines that a program printed first. It returns
 * NULL if the text does not look like JSON. */
const char *tl_text_find_json(const char *text);

/* Parses the text's JSON strictly, except that NaN and infinity may be spelt as C and Python print
 * them, for which it may change `text`. The caller releases `*root`, which is NULL after a failure.
 */
bool tl_text_parse_json(char *text, json_object **root, tl_error *err);

/* Fails for a file that is not as its format says. */
#define tl_fail_broken(err, ...)                                                                   \
    tl_fail(err, TL_E_INPUT, "correct the file, or have its tool write it again", __VA_ARGS__)

#endif
