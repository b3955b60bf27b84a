#include "runners/host/shuffle.h"
#include "engine/base/clock.h"
#include "engine/base/random.h"
#include <assert.h>
#include <unistd.h>

size_t tl_shuffle_below(size_t bound) {
    assert(bound > 0);
    static tl_random random;
    if (!random.state) random = tl_random_for((uint64_t)(tl_now() * 1e9), (uint64_t)getpid());
    return (size_t)tl_random_below(&random, bound);
}

void tl_shuffle_order(size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = tl_shuffle_below(i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
