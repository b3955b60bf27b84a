/* The tuning cache: the fastest candidate for each device and class of shapes. `trueline tune`
 * writes it; kernels only read it, when a plan is made.
 *
 * It is text: a heading, one line "device <tab> class <tab> candidate" for each choice, and a
 * checksum of all that. A file that fails the checksum counts as empty. */
#ifndef TL_PRODUCTS_TUNING_H
#define TL_PRODUCTS_TUNING_H

#include "engine/products/product.h"
#include <trueline/backend.h>

#define TL_TUNING_VARIABLE "TRUELINE_TUNING"
#define TL_TUNING_HEADING "trueline tuning 1\n"
enum { TL_TUNING_PATH = 4096, TL_TUNING_KEY = 384, TL_TUNING_NAME = 32 };

/* The variable's value, or else a file in the user's cache folder. False if it says "off". */
bool tl_tuning_path(char path[TL_TUNING_PATH]);

/* The lines between the heading and the checksum, to be freed; "" if there is no such file.
 * TL_E_INPUT means damaged, and TL_E_VERSION that a later release wrote it. */
bool tl_tuning_read(const char *path, char **lines, tl_error *err);
void tl_tuning_checksum_line(const char *lines, size_t length, char line[TL_TUNING_NAME]);

/* "device <tab> class <tab>", with which a choice's line begins. `isa` is "" on a GPU, where
 * `threads` is ignored. */
void tl_tuning_key(const char *backend, const char *device, const char *isa, int threads,
                   const tl_op *linear, char key[TL_TUNING_KEY]);

const char *tl_tuning_line(const char *lines, const char *key); /* Or NULL. */

typedef struct tl_choice {
    char name[TL_TUNING_NAME]; /* "" for the back end's default. */
    bool is_pinned;            /* Otherwise the default may stand in where it cannot run. */
} tl_choice;

/* What a linear's or matmul's `kernel` attribute comes to on the device of `call`. */
tl_choice tl_tuning_choice(const tl_call *call, const char *backend);

#endif
