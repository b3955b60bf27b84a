/* The memory that a process's descendants hold at one moment. */
#ifndef TL_PROCESS_TREE_H
#define TL_PROCESS_TREE_H

#include <sys/types.h>

/* Returns the bytes that all the descendants of `root` hold. A page that processes share is divided
 * among them. */
double tl_descendants_bytes(pid_t root);

/* Returns the resident bytes of all those descendants but the largest. This is far cheaper than the
 * first, and does not hold them up. */
double tl_lesser_descendants_bytes(pid_t root);

#endif
