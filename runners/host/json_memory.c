/* Ends the command when json-c runs out of memory.
 *
 * json-c takes a value that it could not allocate for null, so a figure or a time would vanish from
 * a message or a record without a word. The linker sends the command's calls of the functions below
 * through this file, which spares each caller the check. Ending is safe at any moment: what is
 * finished is in the store, and the guardian removes the rest. */
#include "results/base/status.h"
#include <json-c/json.h>
#include <stdio.h>
#include <unistd.h>

static _Noreturn void run_out(void) {
    fputs("trueline: out of memory\n  free some memory, or work on less at a time\n", stderr);
    _exit(TL_EXIT_UNMEASURED);
}

/* CMakeLists.txt reads the names in these rows, and gives each to the linker's --wrap. */
#define CHECKED(type, name, parameters, arguments, succeeded)                                      \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type checked_##name parameters __asm__("__wrap_" #name);                                       \
    type checked_##name parameters {                                                               \
        type result = real_##name arguments;                                                       \
        if (!(succeeded)) run_out();                                                               \
        return result;                                                                             \
    }

CHECKED(json_object *, json_object_new_object, (void), (), result)
CHECKED(json_object *, json_object_new_array, (void), (), result)
CHECKED(json_object *, json_object_new_boolean, (json_bool value), (value), result)
CHECKED(json_object *, json_object_new_int, (int32_t value), (value), result)
CHECKED(json_object *, json_object_new_int64, (int64_t value), (value), result)
CHECKED(json_object *, json_object_new_uint64, (uint64_t value), (value), result)
CHECKED(json_object *, json_object_new_double, (double value), (value), result)
CHECKED(json_object *, json_object_new_double_s, (double value, const char *text), (value, text),
        result)
CHECKED(json_object *, json_object_new_string, (const char *text), (text), result)
CHECKED(json_object *, json_object_new_string_len, (const char *text, int length), (text, length),
        result)
CHECKED(const char *, json_object_to_json_string_ext, (json_object * object, int flags),
        (object, flags), result)
CHECKED(int, json_object_object_add, (json_object * object, const char *key, json_object *value),
        (object, key, value), result == 0)
CHECKED(int, json_object_array_add, (json_object * array, json_object *value), (array, value),
        result == 0)
CHECKED(int, json_object_array_put_idx, (json_object * array, size_t index, json_object *value),
        (array, index, value), result == 0)
