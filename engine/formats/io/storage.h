/* Bytes that tensors are views of: a whole file, or a member of a zip archive. */
#ifndef TL_FORMATS_IO_STORAGE_H
#define TL_FORMATS_IO_STORAGE_H

#include <stddef.h>
#include <stdint.h>
#include <trueline/error.h>

#define tl_fail_damaged(err, ...)                                                                  \
    tl_fail(err, TL_E_INPUT, "write or copy the file again", __VA_ARGS__)

typedef struct tl_storage tl_storage;
struct tl_storage {
    int64_t size;
    const char *name; /* A member's. */
    void *loaded;     /* All of it, once tl_pt2_tensor_load has asked. */
    bool (*read)(tl_storage *storage, int64_t offset, int64_t bytes, void *to, tl_error *err);
    /* Lets go of what reading needed. With `verify`, first makes sure that the checksum and the
     * size hold, which costs nothing after reading from start to end. */
    bool (*finish)(tl_storage *storage, bool verify, tl_error *err);
    bool is_zeros; /* It takes no room in the file. */
};

/* Puts the member's name before the cause, unless reading has already done so. */
void tl_blame_member(const tl_storage *member, tl_error *err);
#define tl_fail_in_member(member, err) (tl_blame_member(member, err), tl_false())

/* These move all of the bytes, or fail. */
bool tl_read_at(int descriptor, int64_t offset, int64_t bytes, void *to, tl_error *err);
bool tl_write_at(int descriptor, int64_t offset, int64_t bytes, const void *from, tl_error *err);

/* Reports errno. */
void tl_write_error(tl_error *err);
#define tl_fail_write(err) (tl_write_error(err), tl_false())

/* Opens a nameless file under TMPDIR, or gives -1. A failure to make or write one is reported from
 * errno. */
int tl_scratch_open(void);
void tl_scratch_error(tl_error *err);
#define tl_fail_scratch(err) (tl_scratch_error(err), tl_false())

/* A stretch of a file that is being written, whose size is known before its bytes are. */
typedef struct tl_part {
    struct tl_part *next;
    int64_t header, start, size, written; /* `header` is where a zip member's own begins. */
    uint32_t crc;
    char member[]; /* Its name in a zip archive; empty in any other file. */
} tl_part;

typedef struct tl_file_storage {
    tl_storage storage;
    int descriptor;
} tl_file_storage;

tl_file_storage tl_storage_of_file(int descriptor, int64_t size);
void tl_storage_make_zeros(tl_storage *storage, int64_t size);

/* Refuses to fill more memory than the machine has. */
bool tl_check_memory(double bytes, tl_error *err);

/* Call before filling fresh memory: faulting it in a small page at a time costs more than reading.
 */
void tl_prefer_large_pages(void *memory, int64_t bytes);

#endif
