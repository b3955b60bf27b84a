/* Teams: ranks on one machine, with a symmetric heap. See docs/reference/workloads/collectives.md.
 *
 * Every rank makes the calls marked "collective" in the same order and with the same sizes. If they
 * disagree, a rank dies or the timeout passes, the call fails and names the rank. The team is then
 * broken: later calls fail likewise. One thread at a time uses a team.
 *
 * The operation `collective` runs on a device that has joined a team. Its input x and output y are
 * row-major and in the heap. Its attributes are `op`, `ranks`, `algorithm` and `root`. */
#ifndef TRUELINE_TEAM_H
#define TRUELINE_TEAM_H

#include <trueline/device.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_TEAM_MAX_RANKS = 64, TL_TEAM_SIGNALS = 16, TL_TEAM_ALIGNMENT = 256 };

typedef struct tl_team tl_team;

/* Makes the memory in which the ranks meet. It has no name, and goes with the last process that
 * holds it. `fd` is closed on exec; the caller hands it to the ranks, and closes it. */
bool tl_team_create(int ranks, int *fd, tl_error *err);

typedef struct tl_team_spec {
    size_t size; /* sizeof(tl_team_spec) */
    int fd;
    int rank;
    int64_t heap_bytes; /* On each rank. A tensor takes a multiple of TL_TEAM_ALIGNMENT. */
    double timeout;     /* Seconds that one wait may take; 0: no limit. */
} tl_team_spec;

/* TL_E_UNSUPPORTED says why the device cannot be in a team of that size. */
bool tl_team_check_device(const tl_device *device, int ranks, tl_error *err);

/* Collective. A device is in one team at a time. */
bool tl_team_join(tl_device *device, const tl_team_spec *spec, tl_team **team, tl_error *err);

/* After its plans are destroyed, and before the device is closed. Frees the heap; on a GPU it first
 * waits for the other ranks to leave. Takes NULL. */
void tl_team_leave(tl_team *team);

int tl_team_rank(const tl_team *team);
int tl_team_ranks(const tl_team *team);

/* Collective. Gives a described row-major tensor the same place in every rank's heap, until the
 * rank leaves. It does not go to tl_tensor_free. */
bool tl_team_allocate(tl_team *team, tl_tensor *tensor, tl_error *err);

/* Copies to or from `peer`'s instance of `symmetric`, a tensor in the heap or a view of one.
 * `local` is on the host or in the heap. The copy follows the stream's work and is complete on
 * return. */
bool tl_team_put(tl_team *team, tl_stream *stream, int peer, const tl_tensor *symmetric,
                 const tl_tensor *local, tl_error *err);
bool tl_team_get(tl_team *team, tl_stream *stream, int peer, const tl_tensor *symmetric,
                 const tl_tensor *local, tl_error *err);

/* Each rank has TL_TEAM_SIGNALS counters, which start at zero. A rank whose wait returns sees all
 * that the signalling rank had put, or queued on `stream`, before its signal. */
bool tl_team_signal(tl_team *team, tl_stream *stream, int peer, int signal, uint64_t add,
                    tl_error *err);
bool tl_team_wait(tl_team *team, int signal, uint64_t at_least, tl_error *err);

/* Collective. Returns once every rank has come, with its stream's work done. */
bool tl_team_barrier(tl_team *team, tl_stream *stream, tl_error *err);

/* The flight recorder, for any process that holds the descriptor, even after the ranks have gone.
 */

/* Writes a rank's latest collectives, one a line and the oldest first. 4,096 bytes hold them all.
 */
bool tl_team_records(int fd, int rank, char *text, size_t capacity, tl_error *err);

/* Fails, naming the rank and the collective, if ranks have disagreed or one has died. With
 * `overdue` it always fails, and otherwise names the rank that the others wait for. */
bool tl_team_check(int fd, bool overdue, tl_error *err);

#ifdef __cplusplus
}
#endif
#endif
