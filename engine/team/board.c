/* The memory in which ranks meet. */
#include "engine/team/team.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* A release with another layout refuses the board. */
static const uint64_t MAGIC = 0x544c5445414d0001 + (sizeof(tl_team_board) << 8);

bool tl_team_create(int ranks, int *fd, tl_error *err) {
    if (ranks < 1 || ranks > TL_TEAM_MAX_RANKS)
        return tl_fail(err, TL_E_INPUT, "", "a team has 1 to %d ranks, not %d", TL_TEAM_MAX_RANKS,
                       ranks);
    const int made = memfd_create("trueline-team", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    const int32_t count = ranks;
    if (made >= 0 && ftruncate(made, sizeof(tl_team_board)) == 0 &&
        fcntl(made, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
        pwrite(made, &count, sizeof count, offsetof(tl_team_board, ranks)) == sizeof count &&
        pwrite(made, &MAGIC, sizeof MAGIC, offsetof(tl_team_board, magic)) == sizeof MAGIC) {
        *fd = made;
        return true;
    }
    tl_error_set(err, TL_E_IO, "raise the limit on open files", "cannot make a team's memory: %s",
                 strerror(errno));
    if (made >= 0) close(made);
    return false;
}

tl_team_board *tl_team_board_map(int fd, tl_error *err) {
    struct stat file;
    const bool fits = fstat(fd, &file) == 0 && file.st_size >= (off_t)sizeof(tl_team_board);
    tl_team_board *board =
        fits ? mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (board != MAP_FAILED && board->magic == MAGIC) return board;
    if (board != MAP_FAILED) tl_team_board_unmap(board);
    tl_error_set(err, TL_E_INPUT, "pass what tl_team_create gave, in the same release",
                 "descriptor %d is not a team's", fd);
    return NULL;
}

void tl_team_board_unmap(tl_team_board *board) {
    if (board) munmap(board, sizeof *board);
}

bool tl_team_check_rank(const tl_team_board *board, int rank, tl_error *err) {
    return (rank >= 0 && rank < board->ranks) ||
           tl_fail(err, TL_E_INPUT, "ranks are numbered from 0", "a team of %d has no rank %d",
                   board->ranks, rank);
}
