/* Following a program's threads and descendants, and stopping each now and then for its stack. */
#ifndef TL_SAMPLER_TRACER_H
#define TL_SAMPLER_TRACER_H

#include <stdbool.h>
#include <sys/types.h>

/* Begins to trace a child. It returns false, with errno, if that is not allowed. */
bool tl_tracer_seize(pid_t child);

/* Records samples until the child has ended, and returns its status as waitpid gives it. */
int tl_tracer_run(pid_t child);

#endif
