/* From a command as it was typed to the words that start it. */
#ifndef TL_TIME_WORDS_H
#define TL_TIME_WORDS_H

#include "runners/suite/arena.h"

/* Returns a list that ends with NULL and that the arena owns, or NULL on failure. `shell` is
 * "none", a shell's command line, or NULL or "default" for sh where the command needs one. */
const char *const *tl_command_words(tl_arena *arena, const char *command, const char *shell,
                                    tl_error *err);

#endif
