/* Python's own frames, read from the memory of a stopped CPython. Nothing is loaded into it. */
#ifndef TL_SAMPLER_PYTHON_H
#define TL_SAMPLER_PYTHON_H

#include <elfutils/libdwfl.h>
#include <stdint.h>
#include <stdio.h>

/* It starts as {0}. */
typedef struct tl_python {
    uint64_t runtime; /* The address of _PyRuntime, or 0 in a process without Python. */
    uint64_t version; /* That of Py_Version, which Python has had since 3.11; or 0. */
    int minor;        /* Of the version, as the file's name has it; or 0. */
} tl_python;

/* Fills `python` if the module is an interpreter or its library. */
void tl_python_find(tl_python *python, Dwfl_Module *module, const char *path);

/* Writes the thread's Python frames as a sample's line has them. */
void tl_python_frames(const tl_python *python, pid_t process, pid_t thread, FILE *out);

#endif
