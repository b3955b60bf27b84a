/* Segments: the memory that a pool takes from a device. */
#ifndef TL_MEMORY_SEGMENT_H
#define TL_MEMORY_SEGMENT_H

#include <trueline/backend.h>
#include <trueline/pool.h>

enum { TL_BLOCK_ALIGNMENT = 512, TL_MIB = 1 << 20 };

/* Where segments come from, and the account of them. */
typedef struct tl_supply {
    tl_device *device;
    tl_virtual_memory calls; /* All zero for fixed segments. */
    int64_t page_size;       /* Likewise. */
    int64_t limit;
    int64_t reserved, peak_reserved, device_allocations;
} tl_supply;

typedef struct tl_segment {
    void *data;
    int64_t size;
    struct tl_page *pages; /* Of an expandable segment, as far as it was ever mapped. */
    int64_t page_count;
} tl_segment;

extern const tl_virtual_memory tl_host_virtual_memory;

static inline int64_t tl_round_up(int64_t bytes, int64_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

bool tl_supply_open(tl_supply *supply, tl_device *device, const tl_pool_options *options,
                    tl_error *err);

/* Makes a segment with room for a block of `bytes`, and usually for more. */
bool tl_segment_create(tl_supply *supply, int64_t bytes, tl_segment *segment, tl_error *err);
void tl_segment_destroy(tl_supply *supply, tl_segment *segment);

/* Bytes in the pages that a block touches and that are not mapped. */
int64_t tl_segment_unmapped(const tl_supply *supply, const tl_segment *segment, int64_t offset,
                            int64_t bytes);

/* These map the pages that a block touches, and unmap those that it covers. They do nothing to a
 * fixed segment. */
bool tl_segment_map(tl_supply *supply, tl_segment *segment, int64_t offset, int64_t bytes,
                    tl_error *err);
void tl_segment_unmap(tl_supply *supply, tl_segment *segment, int64_t offset, int64_t bytes);

#endif
