#include "runners/profile/renamed.h"
#include <math.h>

static bool is_new(const tl_function *function) {
    return function->time.growth.base == 0 && function->time.interval.low > 0;
}

static bool is_gone(const tl_function *function) {
    return !function->is_on_head && function->time.growth.base > 0;
}

/* A caller that is gone may have been renamed as well. */
static bool share_a_caller(const tl_function *gone, const tl_function *added) {
    for (const tl_part *before = gone->parts; before; before = before->next) {
        if (before->caller && !before->caller->is_on_head) return true;
        for (const tl_part *after = added->parts; after; after = after->next)
            if (before->caller == after->caller) return true;
    }
    return false;
}

static tl_interval net_growth(const tl_function *gone, const tl_function *added) {
    const tl_interval *loss = &gone->time.interval, *gain = &added->time.interval;
    const double middle = gain->median + loss->median;
    const double reach = hypot(gain->high - gain->median, loss->high - loss->median);
    return (tl_interval){.median = middle, .low = middle - reach, .high = middle + reach};
}

static bool may_succeed(const tl_function *gone, const tl_function *added) {
    if (!is_new(added) || !share_a_caller(gone, added)) return false;
    const tl_interval net = net_growth(gone, added);
    return net.low <= 0 && net.high >= 0 && net.median < added->time.interval.median / 2;
}

/* Of two that fit, either may be the cause, so it returns NULL. */
static tl_function *only_successor(const tl_call_tree *tree, const tl_function *gone) {
    tl_function *found = NULL;
    for (size_t i = 0; i < tree->functions.count; i++) {
        tl_function *function = tl_map_at(&tree->functions, i);
        if (!may_succeed(gone, function)) continue;
        if (found) return NULL;
        found = function;
    }
    return found;
}

void tl_discount_renamed(tl_call_tree *tree) {
    for (size_t i = 0; i < tree->functions.count; i++) {
        const tl_function *function = tl_map_at(&tree->functions, i);
        tl_function *successor = is_gone(function) ? only_successor(tree, function) : NULL;
        if (!successor) continue;
        successor->time.interval = net_growth(function, successor);
        successor->grown_part = NULL;
    }
}
