/* Runs a function in a process for each rank. */
#ifndef TL_TEAM_TESTS_RIG_H
#define TL_TEAM_TESTS_RIG_H

#include "engine/tests/device_rig.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct player {
    int fd, rank, ranks;
    tl_device *device;
    tl_stream *stream;
    tl_team *team;
    tl_error err;
} player;

/* Criterion's assertions do not work in a forked process. */
#define CHECK(p, condition) ((condition) ? (void)0 : rig_fail(p, #condition, __LINE__))
#define REFUSED(p, call, words) CHECK(p, !(call) && strstr((p)->err.cause, words))

_Noreturn void rig_fail(const player *p, const char *text, int line);

/* Gives the team's descriptor. With a negative timeout, the ranks have not joined. */
int rig_play(const char *device, int ranks, double timeout, void (*body)(player *p));

tl_tensor rig_symmetric(player *p, tl_dtype dtype, int64_t length);
bool rig_collective(player *p, const char *op, const char *algorithm, tl_tensor *y, tl_tensor *x);

#endif
