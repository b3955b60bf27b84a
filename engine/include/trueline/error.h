/* Errors. A function that can fail returns false and fills the tl_error that it was given. */
#ifndef TRUELINE_ERROR_H
#define TRUELINE_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TL_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

typedef enum tl_code {
    TL_OK,
    TL_E_INPUT,       /* The caller's arguments or files are wrong. */
    TL_E_UNSUPPORTED, /* A valid request that this back end or device cannot serve. */
    TL_E_ABSENT,      /* A back end, library or device is not there. */
    TL_E_VERSION,     /* Made by or for a newer release. */
    TL_E_DEVICE,      /* A driver, library or worker failed. */
    TL_E_IO,
    TL_E_MEMORY
} tl_code;

/* Lives on callers' stacks, so its layout never changes. */
typedef struct tl_error {
    tl_code code;
    char cause[1024]; /* What went wrong, naming the file, key or device. */
    char remedy[256]; /* What to do next; may be empty. */
} tl_error;

/* Fills `err` without allocating. The arguments may point into `err` itself. */
void tl_error_set(tl_error *err, tl_code code, const char *remedy, const char *format, ...)
    TL_PRINTF(4, 5);

/* Puts "<text>: " before the cause. */
void tl_error_prefix(tl_error *err, const char *format, ...) TL_PRINTF(2, 3);

static inline bool tl_false(void) { return false; }

/* These are false, so that a function can report and leave in one statement. They are macros so
 * that compilers and analysers see that too. */
#define tl_fail(...) (tl_error_set(__VA_ARGS__), tl_false())
#define tl_fail_within(...) (tl_error_prefix(__VA_ARGS__), tl_false())
#define tl_fail_memory(err)                                                                        \
    tl_fail(err, TL_E_MEMORY, "free some memory or use a smaller input", "out of memory")

#ifdef __cplusplus
}
#endif
#endif
