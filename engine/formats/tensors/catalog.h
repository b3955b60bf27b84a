/* What a tensor file holds, or is to hold, without the elements. */
#ifndef TL_FORMATS_TENSORS_CATALOG_H
#define TL_FORMATS_TENSORS_CATALOG_H

#include "engine/formats/tensors/output.h"
#include "engine/formats/zip/archive.h"

#include <stdio.h>
#include <trueline/pt2.h>

/* A stored tensor. It is far smaller than a tl_tensor, since a file may have hundreds of thousands.
 */
typedef struct tl_entry {
    const char *name;
    tl_storage *storage; /* Where its elements are, unless they are in `memory`. */
    void *memory;
    int64_t offset; /* Bytes from the start of either. */
    tl_part *part;  /* Where its elements are to go, row-major. */
    bool swapped;   /* The storage is not in the host's byte order. */
    tl_dtype dtype;
    int rank;
    int64_t geometry[]; /* Sizes, then strides. */
} tl_entry;

typedef struct tl_tensor_set {
    tl_map entries;  /* Of tl_entry. */
    tl_map metadata; /* Of text. */
} tl_tensor_set;

/* Adds an entry with the dtype, geometry, `data` and `offset` of `layout`. The set owns it. A
 * failure, as for a repeated name, gives NULL. */
tl_entry *tl_set_add(tl_tensor_set *set, const char *name, const tl_tensor *layout, tl_error *err);
void tl_set_clear(tl_tensor_set *set);

tl_tensor tl_entry_layout(const tl_entry *entry);
int64_t tl_entry_elements(const tl_entry *entry);
int64_t tl_entry_bytes(const tl_entry *entry); /* As a dense tensor. */

/* Reads `count` elements from number `first`, in row-major order, with little memory whatever the
 * strides. tl_entry_finish follows the last read, and verifies the checksum. */
bool tl_entry_read(const tl_entry *entry, int64_t first, int64_t count, void *to, tl_error *err);
bool tl_entry_finish(const tl_entry *entry, tl_error *err);

/* Adds it to a list as a dense tensor, keeping its order of dimensions if it has no gaps. */
bool tl_entry_load(const tl_entry *entry, tl_tensor_list *list, tl_error *err);

/* A file that is open for reading. */
typedef struct tl_catalog {
    tl_tensor_set set;
    const struct tl_format *format;
    FILE *file;
    tl_file_storage whole;
    bool describe_only; /* No elements will be read. */
    tl_tensor parsed;   /* The memory of a text file's tensor. */
    tl_zip *zip;
    tl_pt2 *pt2;
} tl_catalog;

#endif
