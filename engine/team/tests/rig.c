#include "engine/team/tests/rig.h"
#include <sys/wait.h>

enum { HEAP_BYTES = 4 << 20, LARGE_HEAP_BYTES = 24 << 20 };

void rig_fail(const player *p, const char *text, int line) {
    fprintf(stderr, "rank %d, line %d: %s (%s)\n", p->rank, line, text, p->err.cause);
    _exit(1);
}

static _Noreturn void play(player *p, const char *device, double timeout, void (*body)(player *)) {
    char name[256];
    const char *isa = strchr(device, '@');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(device, "@"), device);
    if (isa) setenv("TRUELINE_ISA", isa + 1, 1);
    const tl_team_spec spec = {sizeof spec, p->fd, p->rank,
                               p->ranks == 2 ? LARGE_HEAP_BYTES : HEAP_BYTES, timeout};
    CHECK(p, tl_device_open_named(name, &p->device, &p->err));
    CHECK(p, tl_stream_create(p->device, &p->stream, &p->err));
    CHECK(p, timeout < 0 || tl_team_join(p->device, &spec, &p->team, &p->err));
    body(p);
    tl_team_leave(p->team);
    tl_stream_destroy(p->stream);
    tl_device_close(p->device);
    _exit(0);
}

int rig_play(const char *device, int ranks, double timeout, void (*body)(player *p)) {
    int fd = -1;
    pid_t pids[TL_TEAM_MAX_RANKS];
    MUST(tl_team_create(ranks, &fd, &err));
    for (int rank = 0; rank < ranks; rank++) {
        pids[rank] = fork();
        if (pids[rank] == 0)
            play(&(player){.fd = fd, .rank = rank, .ranks = ranks}, device, timeout, body);
        cr_assert_gt(pids[rank], 0);
    }
    for (int rank = 0, status = 0; rank < ranks; rank++)
        cr_expect(waitpid(pids[rank], &status, 0) > 0 && status == 0, "%s: rank %d of %d failed",
                  device, rank, ranks);
    return fd;
}

tl_tensor rig_symmetric(player *p, tl_dtype dtype, int64_t length) {
    tl_tensor made;
    CHECK(p, tl_tensor_init(&made, dtype, 1, &length, &p->err) &&
                 tl_team_allocate(p->team, &made, &p->err));
    return made;
}

bool rig_collective(player *p, const char *op, const char *algorithm, tl_tensor *y, tl_tensor *x) {
    tl_attrs *attrs = tl_attrs_new();
    const tl_op whole = {sizeof whole, "collective", attrs, {&x, 1}, {&y, 1}, {0}};
    const bool ok =
        tl_attrs_set_text(attrs, "op", op, &p->err) &&
        tl_attrs_set_text(attrs, "algorithm", algorithm, &p->err) &&
        tl_attrs_set_int(attrs, "ranks", p->ranks, &p->err) &&
        tl_attrs_set_int(attrs, "root", strcmp(op, "broadcast") != 0 ? 0 : p->ranks - 1, &p->err) &&
        tl_stream_run(p->stream, &whole, &p->err);
    tl_attrs_free(attrs);
    return ok;
}
