#include "runners/gate/placement.h"

#include "engine/base/clock.h"
#include "runners/host/shuffle.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const double SHARE_OF_TIME = 0.05;

static void add_own_files(tl_placement *placement, const tl_loaded *own, const tl_loaded *other) {
    for (size_t i = 0; i < own->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&own->files, i);
        if (file->is_compiled && !tl_map_find(&other->files, file->path))
            placement->paths[placement->count++] = file->path;
    }
}

/* The kernel drops only pages that it has written back. */
static void write_back(int fd) { fdatasync(fd); }

static void drop_pages(int fd) { posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED); }

static void read_pages(int fd) {
    const off_t size = lseek(fd, 0, SEEK_END);
    void *pages = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (pages != MAP_FAILED) munmap(pages, (size_t)size);
}

/* The order is random, so that neither side keeps getting the pages that it had. */
static void for_each_file(const tl_placement *placement, void (*act)(int fd)) {
    tl_shuffle_order(placement->order, placement->count);
    for (size_t i = 0; i < placement->count; i++) {
        const int fd = open(placement->paths[placement->order[i]], O_RDONLY | O_CLOEXEC);
        if (fd < 0) continue;
        act(fd);
        close(fd);
    }
}

bool tl_placement_init(tl_placement *placement, const tl_gate_side *base, const tl_gate_side *head,
                       tl_error *err) {
    const size_t most = base->loaded->files.count + head->loaded->files.count + 1;
    *placement = (tl_placement){.paths = calloc(most, sizeof *placement->paths),
                                .order = calloc(most, sizeof *placement->order)};
    if (!placement->paths || !placement->order) return tl_fail_memory(err);
    add_own_files(placement, base->loaded, head->loaded);
    add_own_files(placement, head->loaded, base->loaded);
    for_each_file(placement, write_back);
    return true;
}

void tl_placement_clear(tl_placement *placement) {
    free(placement->paths);
    free(placement->order);
}

void tl_placement_renew(tl_placement *placement) {
    const double start = tl_now();
    if (start < placement->due) return;
    for_each_file(placement, drop_pages);
    for_each_file(placement, read_pages);
    placement->due = start + (tl_now() - start) / SHARE_OF_TIME;
}
