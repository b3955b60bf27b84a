/* A crew's processes. */
#ifndef TL_RANKS_PROCESSES_H
#define TL_RANKS_PROCESSES_H

#include "runners/ranks/group.h"
#include "runners/ranks/protocol.h"

/* A rank, or a launcher with all of its ranks. */
typedef struct tl_hand {
    pid_t pid; /* 0 once it has ended. */
    int status;
    int orders[2], answers[2];
} tl_hand;

struct tl_crew {
    tl_job_for_ranks job;
    double timeout;
    int board;
    bool is_launched;
    tl_hand hands[TL_JOB_RANKS];
    int hand_count;
};

bool tl_hands_start(tl_crew *crew, const tl_crew_source *source, tl_error *err);
bool tl_hand_has_ended(tl_hand *hand);

/* With `gently`, they have been told to end, and get some time for it. */
void tl_hands_end(tl_crew *crew, bool gently);

/* launcher.c. The words that start a library's ranks, as a list of strings. NULL on failure. */
json_object *tl_launcher_command(const char *name, json_object *options, int ranks, tl_error *err);

#endif
