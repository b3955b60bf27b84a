/* A process's address space: its modules, and unwinding its threads' stacks with libdw. */
#ifndef TL_SAMPLER_SPACE_H
#define TL_SAMPLER_SPACE_H

#include <sys/types.h>

typedef struct tl_space tl_space;

/* Returns the space of a thread's process, which the caller releases. */
tl_space *tl_space_of(pid_t thread);
void tl_space_release(tl_space *space); /* It takes NULL. */

/* Keeps tl_space_of from giving out a process's space again, after it has called exec. */
void tl_space_retire(pid_t process);

/* Returns the frames of a stopped thread as a sample's line has them, for the caller to free. */
char *tl_space_frames(tl_space *space, pid_t thread);

#endif
