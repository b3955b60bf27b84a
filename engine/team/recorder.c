/* Reading the flight recorder: the records in words, and which rank is at fault. */
#include "engine/team/team.h"
#include <stdio.h>
#include <string.h>

enum { WORDS = 128 };

const char *tl_flight_kind_name(int kind) {
    static const char *const names[] = {"all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                                        "broadcast",  "barrier",    "allocate",       "join"};
    return kind >= 0 && kind < (int)TL_COUNT(names) ? names[kind] : "an unknown call";
}

static const tl_flight_call *call_at(const tl_flight_log *log, uint64_t number) {
    return &log->calls[number % TL_FLIGHT_RECORDS];
}

/* The slot after the latest may be half written. */
static uint64_t oldest(const tl_flight_log *log) {
    const uint64_t begun = log->begun;
    return begun < TL_FLIGHT_RECORDS ? 1 : begun - TL_FLIGHT_RECORDS + 2;
}

static const char *describe(const tl_flight_call *call, char text[WORDS]) {
    char more[48] = "", root[24] = "";
    if (call->kind == TL_FLIGHT_BARRIER) return tl_flight_kind_name(call->kind);
    if (call->kind == TL_BROADCAST) snprintf(root, sizeof root, " from rank %d", call->root);
    if (call->kind != TL_FLIGHT_JOIN && call->dtype >= 0 && call->dtype < TL_DTYPE_COUNT)
        snprintf(more, sizeof more, " of %s%s", tl_dtype_name((tl_dtype)call->dtype), root);
    snprintf(text, WORDS, "%s%s %s %lld bytes%s",
             call->shots == 1   ? "one-shot "
             : call->shots == 2 ? "two-shot "
                                : "",
             tl_flight_kind_name(call->kind),
             call->kind == TL_FLIGHT_JOIN ? "with a heap of" : "of", (long long)call->bytes, more);
    return text;
}

bool tl_team_fail_mismatch(const tl_team_board *board, uint64_t number, int a, int b,
                           tl_error *err) {
    const int first = a < b ? a : b, second = a < b ? b : a;
    char texts[2][WORDS];
    const char *one = describe(call_at(&board->logs[first], number), texts[0]);
    const char *other = describe(call_at(&board->logs[second], number), texts[1]);
    return tl_fail(err, TL_E_INPUT, "make the same calls, in the same order, on every rank",
                   "ranks disagree at collective %llu: rank %d called %s, but rank %d called %s",
                   (unsigned long long)number, first, one, second,
                   strcmp(one, other) ? other : "it on other tensors");
}

/* The rank that has got the furthest, if `sign` is 1; the least far, if it is -1. */
static int find_extreme(const tl_team_board *board, int sign) {
    int found = 0;
    for (int rank = 1; rank < board->ranks; rank++)
        if (board->logs[found].state == TL_RANK_UNSEEN ||
            (board->logs[rank].state != TL_RANK_UNSEEN &&
             sign * (int64_t)(board->logs[rank].steps - board->logs[found].steps) > 0))
            found = rank;
    return found;
}

/* Such as "in collective 7 (barrier)". */
static const char *locate(const tl_team_board *board, int rank, char text[2 * WORDS]) {
    const tl_flight_log *log = &board->logs[rank], *ahead = &board->logs[find_extreme(board, 1)];
    const bool inside = log->begun > log->ended, awaited = !inside && ahead->begun > log->begun;
    const uint64_t number = awaited ? ahead->begun : log->begun;
    char call[WORDS];
    if (number == 0) return "before its first collective";
    snprintf(text, 2 * WORDS, "%s collective %llu (%s)",
             inside    ? "in"
             : awaited ? "before"
                       : "after",
             (unsigned long long)number, describe(call_at(awaited ? ahead : log, number), call));
    return text;
}

bool tl_team_fail_gone(const tl_team_board *board, int rank, tl_error *err) {
    char where[2 * WORDS];
    return tl_fail(err, TL_E_DEVICE, "", "rank %d %s %s", rank,
                   board->logs[rank].state == TL_RANK_LEFT ? "left" : "died",
                   locate(board, rank, where));
}

/* By a signal or a debugger. */
static bool is_stopped(const tl_flight_log *log) {
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", log->pid);
    FILE *file = log->state == TL_RANK_PRESENT ? fopen(path, "re") : NULL;
    const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file) fclose(file);
    return name_end && (name_end[2] == 'T' || name_end[2] == 't');
}

/* "rank 1 is" or "ranks 1, 3 are": all that have come exactly as far as `first`. */
static int name_laggards(const tl_team_board *board, int first, char text[WORDS]) {
    enum { MOST_NAMED = 8 };
    char list[WORDS / 2] = "";
    int count = 0;
    for (int rank = first, length = 0; rank < board->ranks; rank++)
        if (board->logs[rank].state != TL_RANK_UNSEEN &&
            board->logs[rank].steps == board->logs[first].steps && count++ < MOST_NAMED)
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%d",
                               length ? ", " : "", rank);
    snprintf(text, WORDS, count > 1 ? "ranks %s%s are" : "rank %s%s is", list,
             count > MOST_NAMED ? " and more" : "");
    return count;
}

bool tl_team_fail_overdue(const tl_team_board *board, tl_error *err) {
    static const char remedy[] = "if it is only slow, raise the timeout";
    const int behind = find_extreme(board, -1), ahead = find_extreme(board, 1);
    char who[WORDS], where[2 * WORDS];
    for (int rank = 0; rank < board->ranks; rank++)
        if (is_stopped(&board->logs[rank]))
            return tl_fail(err, TL_E_DEVICE, "", "rank %d is stuck %s: its process is stopped",
                           rank, locate(board, rank, where));
    if (board->logs[ahead].state == TL_RANK_UNSEEN)
        return tl_fail(err, TL_E_DEVICE, remedy, "no rank has joined on this machine");
    if (board->logs[behind].steps != board->logs[ahead].steps) {
        const int count = name_laggards(board, behind, who);
        return tl_fail(err, TL_E_DEVICE, remedy, "%s stuck %s, and rank %d waits for %s", who,
                       locate(board, behind, where), ahead, count > 1 ? "them" : "it");
    }
    for (int rank = 0; rank < board->ranks; rank++)
        if (board->logs[rank].state == TL_RANK_UNSEEN)
            return tl_fail(err, TL_E_DEVICE, remedy,
                           "rank %d has not joined on this machine, and those that have are %s",
                           rank, locate(board, ahead, where));
    return tl_fail(err, TL_E_DEVICE, remedy, "every rank is %s", locate(board, ahead, where));
}

static bool check_pair(const tl_team_board *board, int a, int b, tl_error *err) {
    const tl_flight_log *one = &board->logs[a], *other = &board->logs[b];
    for (uint64_t number = oldest(one); number <= one->begun && number <= other->begun; number++) {
        const bool differ =
            memcmp(call_at(one, number), call_at(other, number), sizeof(tl_flight_call)) != 0;
        atomic_thread_fence(memory_order_acquire); /* A running rank may have reused the slot. */
        if (differ && number >= oldest(one) && number >= oldest(other))
            return tl_team_fail_mismatch(board, number, a, b, err);
    }
    return true;
}

static bool check_board(int fd, const tl_team_board *board, bool overdue, tl_error *err) {
    const int ahead = find_extreme(board, 1);
    for (int rank = 0; rank < board->ranks; rank++)
        if (!check_pair(board, ahead, rank, err)) return false;
    for (int rank = 0; rank < board->ranks; rank++)
        if (tl_flight_has_died(fd, &board->logs[rank], rank))
            return tl_team_fail_gone(board, rank, err);
    return !overdue || tl_team_fail_overdue(board, err);
}

bool tl_team_check(int fd, bool overdue, tl_error *err) {
    tl_team_board *board = tl_team_board_map(fd, err);
    const bool ok = board && check_board(fd, board, overdue, err);
    tl_team_board_unmap(board);
    return ok;
}

static void write_records(const tl_flight_log *log, char *text, size_t capacity) {
    size_t length = 0;
    char call[WORDS];
    if (capacity > 0) text[0] = '\0';
    for (uint64_t number = oldest(log), last = log->begun; number <= last && length < capacity;
         number++)
        length += (size_t)snprintf(text + length, capacity - length, "%llu %s: %s\n",
                                   (unsigned long long)number, describe(call_at(log, number), call),
                                   number <= log->ended ? "done" : "begun");
}

bool tl_team_records(int fd, int rank, char *text, size_t capacity, tl_error *err) {
    tl_team_board *board = tl_team_board_map(fd, err);
    const bool ok = board && tl_team_check_rank(board, rank, err);
    if (ok) write_records(&board->logs[rank], text, capacity);
    tl_team_board_unmap(board);
    return ok;
}
