/* What this process's control groups allow it, under either version of them. */
#ifndef TL_HOST_CGROUP_H
#define TL_HOST_CGROUP_H

/* Each is the lowest limit of the process's own group and those above it, or infinity. */
typedef struct tl_cgroup_limits {
    double memory; /* Bytes. */
    double cpus;   /* CPU seconds in a second. */
} tl_cgroup_limits;

/* Reads /proc and the groups' files below `root`, which is "" except in tests. */
tl_cgroup_limits tl_cgroup_read(const char *root);

#endif
