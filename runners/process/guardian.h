/* The guardian: a small process that kills our children's process groups and removes our
 * scratch folder when we die, even by SIGKILL. */
#ifndef TL_PROCESS_GUARDIAN_H
#define TL_PROCESS_GUARDIAN_H

#include <sys/types.h>
#include <trueline/error.h>

/* Starts the guardian, unless it runs already. It is a fork, so start it while memory is small. */
bool tl_guardian_start(tl_error *err);

/* Lets it clean up, and waits for that. This is also called at exit. */
void tl_guardian_dismiss(void);

/* These add a process group to those that it will kill, and take one out again. */
void tl_guardian_watch(pid_t group);
void tl_guardian_forget(pid_t group);

#endif
