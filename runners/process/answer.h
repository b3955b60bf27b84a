/* Running a tool for what it prints. */
#ifndef TL_PROCESS_ANSWER_H
#define TL_PROCESS_ANSWER_H

#include <trueline/error.h>

typedef struct tl_question {
    const char *const *argv, *const *env;
    const char *name;      /* Comes before its complaint. */
    const char *if_absent; /* The remedy. */
    double patience;       /* Seconds for which it may go on after an interruption. */
} tl_question;

/* Runs the tool and returns its standard output, without the last line break and with two NULs
 * after it. The caller frees it. If the tool fails, this returns NULL with its complaint in `err`.
 */
char *tl_process_answer(const tl_question *question, tl_error *err);

#endif
