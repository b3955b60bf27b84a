/* The processes of a case with several ranks. */
#ifndef TL_RANKS_PROCESSES_H
#define TL_RANKS_PROCESSES_H

#include "runners/ranks/group.h"
#include "runners/ranks/protocol.h"

/* A rank, or a launcher with all of its ranks. */
typedef struct tl_rank_process {
    pid_t pid; /* 0 once it has ended. */
    int status;
    int requests[2], answers[2];
} tl_rank_process;

typedef struct tl_rank_group {
    tl_job_for_ranks job;
    double timeout;
    int board;
    bool is_launched;
    tl_rank_process processes[TL_JOB_RANKS];
    int process_count;
} tl_rank_group;

bool tl_rank_processes_start(tl_rank_group *group, const tl_server *server, tl_error *err);

/* Reaps the process if it has ended, and tells whether it has. */
bool tl_rank_process_has_ended(tl_rank_process *process);

/* Ends them all. With `gently`, they have been told to end, and get some time for it. */
void tl_rank_processes_end(tl_rank_group *group, bool gently);

/* Returns the words that start a library's ranks, as a list of strings that the caller owns. NULL
 * on failure. */
json_object *tl_launcher_command(const char *name, json_object *options, int ranks, tl_error *err);

#endif
