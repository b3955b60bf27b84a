#include "runners/profile/call_tree.h"
#include "results/base/array.h"
#include "results/base/text.h"

void tl_call_tree_clear(tl_call_tree *tree) {
    tl_map_clear(&tree->functions, NULL);
    tl_symbols_clear(&tree->symbols);
    free(tree->calls);
}

/* Returns the end of a Python file's path, which is the same on both sides: its name and, for a
 * package's own file, the folder's. */
static const char *module_of(const char *file) {
    const char *slash = strrchr(file, '/');
    if (!slash) return file;
    const char *before = memrchr(file, '/', (size_t)(slash - file));
    return before && strcmp(slash, "/__init__.py") == 0 ? before + 1 : slash + 1;
}

/* A native function is known by its name alone, since it may have moved to another file. */
static char *key_of(const tl_frame *frame, bool is_wait) {
    if (is_wait) return tl_text_of("[waiting in %s]", frame->name);
    if (frame->module) return tl_text_of("%s", frame->name);
    return tl_text_of("%s (%s)", frame->name, module_of(frame->file));
}

static tl_function *find_function(tl_call_tree *tree, const tl_frame *frame, bool is_wait,
                                  tl_error *err) {
    char *key = key_of(frame, is_wait);
    if (!key) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    void **slot = tl_map_slot(&tree->functions, key, err);
    free(key);
    if (!slot || *slot) return slot ? *slot : NULL;
    tl_function *function = tl_arena_array(tree->symbols.arena, 1, sizeof *function, err);
    if (!function) return NULL;
    *function = (tl_function){.name = tl_map_key(&tree->functions, tree->functions.count - 1),
                              .frame = *frame,
                              .is_wait = is_wait};
    *slot = function;
    return function;
}

static tl_part *find_part(tl_call_tree *tree, tl_function *function, const tl_function *caller,
                          tl_error *err) {
    for (tl_part *part = function->parts; part; part = part->next)
        if (part->caller == caller) return part;
    tl_part *part = tl_arena_array(tree->symbols.arena, 1, sizeof *part, err);
    if (!part) return NULL;
    *part = (tl_part){.caller = caller, .next = function->parts};
    function->parts = part;
    return part;
}

static tl_call *find_callee(tl_call_tree *tree, tl_call *caller, tl_function *function,
                            tl_error *err) {
    for (tl_call *call = caller->first_callee; call; call = call->next)
        if (call->function == function) return call;
    tl_part *part = find_part(tree, function, caller->function, err);
    tl_call *call = part ? tl_arena_array(tree->symbols.arena, 1, sizeof *call, err) : NULL;
    tl_call **listed = call ? tl_append(&tree->calls, &tree->call_count, sizeof *listed) : NULL;
    if (!listed) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    *call = (tl_call){
        .function = function, .part = part, .caller = caller, .next = caller->first_callee};
    caller->first_callee = call;
    *listed = call;
    return call;
}

static tl_call *step(tl_call_tree *tree, int side, tl_call *caller, const tl_frame *frame,
                     bool is_wait, tl_error *err) {
    tl_function *function = find_function(tree, frame, is_wait, err);
    if (!function) return NULL;
    if (side == TL_HEAD && !function->is_on_head) {
        function->frame = *frame;
        function->is_on_head = true;
    }
    /* A function that calls itself stays one call, which keeps the tree small. */
    return caller->function == function ? caller : find_callee(tree, caller, function, err);
}

tl_call *tl_call_tree_find(tl_call_tree *tree, int side, const tl_shaped *sample, tl_error *err) {
    tl_call *call = &tree->root;
    for (size_t i = 0; call && i < sample->stack.depth; i++)
        call = step(tree, side, call, sample->stack.frames[i], false, err);
    if (!call || !sample->waits_in) return call;
    return step(tree, side, call, &(tl_frame){.name = sample->waits_in}, true, err);
}

static void add_sample(tl_own_time *time, int side, double seconds) {
    time->pending[side].seconds += seconds;
    time->pending[side].squares += seconds * seconds;
}

void tl_call_tree_add(tl_call_tree *tree, int side, tl_call *call, double seconds) {
    add_sample(&tl_call_owner(call)->function->time, side, seconds);
    add_sample(&tl_call_owner(call)->part->time, side, seconds);
    call->pending[side] += seconds;
    tree->pending[side] += seconds;
}

static void move_pending(double pending[TL_SIDES], double sums[TL_SIDES]) {
    for (int side = 0; side < TL_SIDES; side++) {
        sums[side] += pending[side];
        pending[side] = 0;
    }
}

static void count_pair(const tl_call_tree *tree, tl_own_time *time) {
    for (int side = 0; side < TL_SIDES; side++) time->pending[side].whole = tree->pending[side];
    tl_growth_add(&time->growth, time->pending[TL_BASE], time->pending[TL_HEAD]);
    memset(time->pending, 0, sizeof time->pending);
}

void tl_call_tree_end_pair(tl_call_tree *tree) {
    for (size_t i = 0; i < tree->functions.count; i++) {
        tl_function *function = tl_map_at(&tree->functions, i);
        count_pair(tree, &function->time);
        for (tl_part *part = function->parts; part; part = part->next)
            count_pair(tree, &part->time);
    }
    for (size_t i = 0; i < tree->call_count; i++)
        move_pending(tree->calls[i]->pending, tree->calls[i]->own);
    move_pending(tree->pending, tree->whole);
    tree->pairs++;
}
