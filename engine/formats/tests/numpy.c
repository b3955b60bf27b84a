/* Faults and damage. engine/tests/test_tensor_files.py holds good files against NumPy itself. */
#include "scratch.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(numpy, .init = enter_scratch, .fini = leave_scratch);

static const char *const names[] = {"t.npy", "t.NPZ"};

/* Writes the i32 tensors "a", "b", ..., each holding 0, 1, 2, ... */
static bool write_counting(const char *path, int count, int64_t length) {
    tl_tensor_list *list = tl_tensor_list_new();
    tl_tensor like;
    cr_assert(tl_tensor_init(&like, TL_I32, 1, &length, &err));
    for (int i = 0; i < count; i++) {
        int32_t *data = tl_tensor_list_add(list, (char[]){'a' + i, 0}, &like, NULL, &err)->data;
        for (int32_t j = 0; j < length; j++) data[j] = j;
    }
    const bool ok = tl_tensor_file_write(path, list, &err);
    tl_tensor_list_free(list);
    return ok;
}

static bool counts_to_three(const tl_tensor *t) {
    return t && t->dtype == TL_I32 && t->rank == 1 && t->shape[0] == 4 &&
           memcmp(t->data, (int32_t[]){0, 1, 2, 3}, 16) == 0;
}

static const tl_tensor *read_with_header(const char *header) {
    char bytes[256] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)strlen(header)};
    char *data = stpcpy(bytes + 10, header);
    const char big_endian[16] = {[7] = 1, [11] = 2, [15] = 3};
    memcpy(data, big_endian, 16);
    return read_bytes(bytes, (size_t)(data + 16 - bytes));
}

Test(numpy, headers) {
    cr_expect(counts_to_three(
        read_with_header("{\"shape\":(4L,),\"fortran_order\":True,\"descr\":\">i4\"}")));
    static const char *const refusals[][2] = {
        {"(5,)}", "truncated: i32[5] takes 20 bytes, and it has 16"},
        {"(3,)}", "longer than its header says"},
        {"(1000000, 1000000)}", "truncated"},
        {"(4294967296, 4294967296)}", "62 bits"},
        {"(99999999999999999999,)}", "62 bits"},
        {"(-4,)}", "size -4"},
        {"(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,4)}", "at most 32"},
        {"(2 2)}", "damaged"},
        {"(4,), 'shape': (4,)}", "damaged"},
        {"(4,)} + x", "damaged"}};
    for (size_t i = 0; i < TL_COUNT(refusals); i++) {
        char header[127];
        snprintf(header, sizeof header, "{'descr': '>i4', 'fortran_order': False, 'shape': %s",
                 refusals[i][0]);
        cr_expect(!read_with_header(header) && strstr(err.cause, refusals[i][1]), "%s", err.cause);
    }
}

Test(numpy, every_truncation_is_refused) {
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        char bytes[512];
        cr_assert(write_counting(names[i], 1, 4));
        const size_t size = get_bytes(names[i], bytes, sizeof bytes);
        cr_assert(counts_to_three(read_bytes(bytes, size)));
        for (size_t kept = 4; kept < size; kept++)
            cr_assert(!read_bytes(bytes, kept) && strstr(err.cause, "truncated"), "%s", err.cause);
    }
}

Test(numpy, a_damaged_archive_never_gives_other_numbers) {
    char bytes[512];
    cr_assert(write_counting("t.npz", 1, 4));
    const size_t size = get_bytes("t.npz", bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 1 << i % 7;
        const tl_tensor *t = read_bytes(bytes, size);
        cr_assert(!t || counts_to_three(t), "byte %zu", i);
        bytes[i] ^= 1 << i % 7;
    }
}

Test(numpy, a_full_disk_leaves_the_old_file) {
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        cr_assert(write_counting(names[i], 1, 4));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
        const bool small = write_counting(names[i], 1, 300);
        const bool large = write_counting(names[i], 1, 300000);
        setrlimit(RLIMIT_FSIZE, &limit);
        cr_expect(!small && !large && strstr(err.remedy, "space"), "%s", err.cause);
        char bytes[512];
        cr_expect(counts_to_three(read_bytes(bytes, get_bytes(names[i], bytes, sizeof bytes))));
    }
    glob_t leftovers;
    cr_expect_eq(glob(".t*", 0, NULL, &leftovers), GLOB_NOMATCH);
}

Test(numpy, replacing_keeps_links_and_permissions) {
    struct stat status;
    tl_tensor t;
    cr_assert(write_counting("real.npz", 1, 1) && chmod("real.npz", 0600) == 0);
    cr_assert(symlink("real.npz", "link.npz") == 0 && write_counting("link.npz", 2, 7));
    cr_expect(stat("real.npz", &status) == 0 && (status.st_mode & 0777) == 0600);
    cr_expect(tl_tensor_file_describe("real.npz", "b", &t, &err) && t.shape[0] == 7 && !t.data);
    cr_expect(!tl_tensor_file_describe("real.npz", "c", &t, &err) && strstr(err.cause, "a, b"));
}

Test(numpy, bad_paths) {
    cr_expect(!write_counting("t.npy", 2, 1) &&
              strcmp(err.remedy, "end the name with .npz or .safetensors or .pt2") == 0);
    cr_expect(!write_counting("t.mtx", 1, 1) && strstr(err.remedy, ".npy or .npz"));
    cr_expect(!write_counting("no/t.npy", 1, 1) && strstr(err.cause, "No such file"));
    cr_assert_eq(mkfifo("pipe.npy", 0600), 0);
    tl_tensor_list *list;
    cr_expect(!write_counting("pipe.npy", 1, 1) && !tl_tensor_file_read("pipe.npy", &list, &err));
}
