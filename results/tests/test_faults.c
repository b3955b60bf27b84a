/* Writers that are killed, run out of space or compete. */
#include "results/tests/support.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

SCRATCH_SUITE(faults);

static bool put_one(const writer *w, int64_t position) {
    static double samples[600]; /* More than a page of text. */
    for (size_t i = 0; i < TL_COUNT(samples); i++) samples[i] = 0.001234567;
    const tl_result result = {.case_name = "case", .backend = "cpu"};
    const tl_round round = {.hot = samples, .hot_count = TL_COUNT(samples)};
    return put_result(w->store, w->run, position, &result, &round, &error);
}

static size_t count_whole_results(const char *name) {
    const tl_run *run = open_run("t.db", name);
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
        cr_assert(r->round_count == 1 && r->rounds->hot_count == 600 &&
                  r->seconds.median == 0.001234567);
    return run->result_count;
}

static int wait_for(pid_t child) {
    int status = 0;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static int writes_left;

static ssize_t write_until_killed(int file, const void *data, size_t size, off_t offset) {
    if (writes_left-- == 0) kill(getpid(), SIGKILL);
    return pwrite(file, data, size, offset);
}

static void kill_at_write(int count) {
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    writes_left = count;
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)write_until_killed);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_until_killed);
}

Test(faults, a_kill_at_any_write_loses_no_finished_case) {
    writer w = begin_run("t.db", "");
    MUST(put_one(&w, 0));
    tl_store_close(w.store);
    for (int writes = 0;; writes++) {
        const pid_t child = fork();
        if (child == 0) {
            kill_at_write(writes);
            _exit(!(tl_store_open("t.db", TL_STORE_WRITE, &w.store, &error) && put_one(&w, 1)));
        }
        const int status = wait_for(child);
        cr_assert_eq(count_whole_results("1"), status == 0 ? 2 : 1, "killed at write %d", writes);
        cr_assert_str_eq(query("t.db", "PRAGMA integrity_check"), "ok");
        if (WIFSIGNALED(status)) continue;
        cr_assert(status == 0 && writes > 10);
        break;
    }
    cr_assert_not(open_run("t.db", "1")->complete);
    cr_assert_eq(count_files("."), 1);
}

Test(faults, a_store_whose_creation_was_killed_can_be_used) {
    int status = 1;
    for (int writes = 0; status != 0; writes += 3) {
        const char *path = text_of("%d.db", writes);
        tl_store *store;
        const pid_t child = fork();
        if (child == 0) {
            kill_at_write(writes);
            tl_store_open(path, TL_STORE_WRITE, &store, &error);
            _exit(0);
        }
        status = wait_for(child);
        MUST(tl_store_open(path, TL_STORE_WRITE, &store, &error));
        tl_store_close(store);
        cr_assert_str_eq(query(path, "SELECT count(*) FROM timings"), "0");
    }
}

Test(faults, a_full_disk_loses_no_finished_case) {
    writer w = begin_run("t.db", "");
    size_t size;
    read_file("t.db", &size);
    struct rlimit before;
    cr_assert(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + 30000, before.rlim_max}) == 0);
    while (w.next < 100 && put_one(&w, w.next)) w.next++;
    cr_assert(setrlimit(RLIMIT_FSIZE, &before) == 0);
    cr_assert(w.next > 0 && w.next < 100 && error.code == TL_E_IO);
    HAS(error.cause, "t.db");
    HAS(error.remedy, "free space");
    cr_assert_eq(count_whole_results("1"), (size_t)w.next);
    MUST(put_one(&w, w.next));
    finish_run(&w);
    cr_assert_eq(count_whole_results("1"), (size_t)w.next + 1);
}

static bool write_a_run(int results) {
    writer w = {0};
    bool ok = tl_store_open("t.db", TL_STORE_WRITE, &w.store, &error) &&
              tl_store_begin_run(w.store, &(tl_run){0}, &w.run, &error) &&
              tl_store_put_backend(w.store, w.run, &(tl_run_backend){.name = "cpu"}, &error);
    for (int i = 0; ok && i < results; i++) ok = put_one(&w, i);
    ok = ok && tl_store_finish_run(w.store, w.run, &error);
    if (!ok) fprintf(stderr, "%s\n", error.cause);
    tl_store_close(w.store);
    return ok;
}

Test(faults, twelve_processes_create_and_write_one_store) {
    enum { WRITERS = 12, RESULTS = 5 };
    pid_t children[WRITERS];
    int start[2];
    cr_assert(pipe(start) == 0);
    for (int i = 0; i < WRITERS; i++) {
        if ((children[i] = fork()) != 0) continue;
        close(start[1]);
        _exit(read(start[0], &(char){0}, 1) != 0 || !write_a_run(RESULTS));
    }
    close(start[1]);
    for (int i = 0; i < WRITERS; i++) cr_assert_eq(wait_for(children[i]), 0);
    tl_store *store;
    int64_t *ids;
    size_t count;
    MUST(tl_store_open("t.db", TL_STORE_READ, &store, &error));
    MUST(tl_store_list_runs(store, &ids, &count, &error));
    tl_store_close(store);
    cr_assert_eq(count, WRITERS);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(count_whole_results(text_of("%d", (int)ids[i])), RESULTS);
    free(ids);
    cr_assert_str_eq(query("t.db", "SELECT count(DISTINCT uuid), min(complete) FROM runs"), "12|1");
    cr_assert_eq(count_files("."), 1);
}
