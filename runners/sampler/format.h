/* A recording is what the sampler writes and the harness reads. It is text, and each line begins
 * with one of these letters and a space. Times are seconds on the clock of tl_now. */
#ifndef TL_SAMPLER_FORMAT_H
#define TL_SAMPLER_FORMAT_H

enum {
    TL_LINE_FAILURE = '!', /* Why nothing can be sampled. */
    TL_LINE_NOTE = '?',    /* What the samples lack. */
    TL_LINE_MODULE = 'm',  /* The path of a program or library. They are numbered from 0. */
    TL_LINE_PYTHON = 'p',  /* A Python function, as ["name", "file", line]. So are these. */

    /* "START END": the time that the following samples cover, one for each thread. */
    TL_LINE_TICK = 't',

    /* "SECONDS UNSEEN WAITS FRAME...". The seconds are those since the thread's last sample, less
     * the time in which it was held or lacked a CPU. UNSEEN is the part of them that passed because
     * the sampler itself was late. WAITS is 1 if it is blocked, else 0. The native frames come
     * first and Python's after them, each from the innermost outward. A native frame is
     * MODULE:ADDRESS, with the address in hexadecimal and as the file has it. Python's is pNUMBER.
     */
    TL_LINE_SAMPLE = 's',

    TL_LINE_END = '.' /* The recording is whole. */
};

enum { TL_MOST_FRAMES = 256 }; /* Of each kind. A deeper stack loses its outer frames. */

/* The module of code that lies in no file, such as a JIT compiler's. */
#define TL_NO_MODULE "[generated code]"

#endif
