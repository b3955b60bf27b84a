#include "workspace.h"

#include "product.h"
#include <stdatomic.h>
#include <stdlib.h>

enum { LEAST_SHARED_BYTES = 32 << 10 }; /* Small products would notice the lock. */

static struct {
    atomic_bool is_held; /* Guards `memory` and `bytes`. */
    atomic_long users;
    void *memory;
    size_t bytes;
} shared;

static bool try_to_hold(void) { return !atomic_exchange(&shared.is_held, true); }
static void let_go(void) { atomic_store_explicit(&shared.is_held, false, memory_order_release); }

static bool shares(const tl_cpu_workspace *workspace) {
    return workspace->bytes >= LEAST_SHARED_BYTES;
}

static void replace_shared(void *memory, size_t bytes) {
    free(shared.memory);
    shared.memory = memory;
    shared.bytes = memory ? bytes : 0;
}

bool tl_cpu_workspace_create(tl_cpu_workspace *workspace, size_t bytes, tl_error *err) {
    void *own = tl_cpu_product_allocate(bytes);
    if (!own) return tl_fail_memory(err);
    *workspace = (tl_cpu_workspace){own, bytes};
    if (!shares(workspace)) return true;
    shared.users++;
    if (!try_to_hold()) return true;
    if (shared.bytes < bytes) replace_shared(tl_cpu_product_allocate(bytes), bytes);
    let_go();
    return true;
}

void tl_cpu_workspace_destroy(tl_cpu_workspace *workspace) {
    free(workspace->own);
    if (!shares(workspace)) return;
    shared.users--;
    if (shared.users > 0 || !try_to_hold()) return;
    if (shared.users == 0) replace_shared(NULL, 0);
    let_go();
}

void *tl_cpu_workspace_take(const tl_cpu_workspace *workspace) {
    if (!shares(workspace) || !try_to_hold()) return workspace->own;
    if (shared.bytes >= workspace->bytes) return shared.memory;
    let_go();
    return workspace->own;
}

void tl_cpu_workspace_give_back(const tl_cpu_workspace *workspace, const void *taken) {
    if (taken != workspace->own) let_go();
}
