#include "runners/profile/stack.h"
#include <string.h>

void tl_stack_push(tl_stack *stack, const tl_frame *frame) {
    if (stack->depth < TL_COUNT(stack->frames)) stack->frames[stack->depth++] = frame;
}

static const tl_frame *innermost(const tl_stack *stack) {
    return stack->depth ? stack->frames[stack->depth - 1] : NULL;
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool begins_with_any(const char *text, const char *const *starts) {
    for (; *starts; starts++)
        if (begins_with(text, *starts)) return true;
    return false;
}

static bool has_any(const char *text, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(text, *parts)) return true;
    return false;
}

/* A standard library's way to wait, which says less than its caller does. */
static bool is_standard(const tl_frame *frame) {
    return frame->module &&
           (frame->kind != TL_MODULE_ORDINARY || tl_source_is_systems(frame->file) ||
            begins_with(frame->name, "std::") || begins_with(frame->name, "<std::") ||
            begins_with(frame->name, "__gthread"));
}

static tl_activity activity_by_name(const char *name) {
    static const char *const locks[] = {
        "mutex_lock", "mutex_timedlock", "mutex_clocklock", "rwlock",
        "_contended", "flock",           "lockf",           NULL};
    static const char *const joins[] = {"join",   "wait3",      "wait4", "waitpid",
                                        "waitid", "sigsuspend", NULL};
    if (has_any(name, locks)) return TL_WAITS_FOR_LOCK;
    if (has_any(name, joins)) return TL_JOINS;
    return strstr(name, "sleep") ? TL_SLEEPS : TL_WAITS;
}

/* Looks at the standard frames at the stack's inner end, and at the first one in any case. */
static void describe_wait(const tl_stack *native, tl_shaped *shaped) {
    shaped->activity = TL_WAITS;
    shaped->waits_in = "the kernel";
    for (size_t i = native->depth; i-- > 0;) {
        const tl_frame *frame = native->frames[i];
        const bool is_first = i + 1 == native->depth;
        if (frame->kind == TL_MODULE_INTERPRETER || !(is_first || is_standard(frame))) return;
        if (shaped->activity == TL_WAITS) shaped->activity = activity_by_name(frame->name);
        if (frame->is_named && is_standard(frame)) shaped->waits_in = frame->name;
    }
}

/* A call into the C library counts as the function that was called, so that the answer is the same
 * with and without that library's debug symbols. Code without a symbol counts as its caller in the
 * same module. */
static void push_native(tl_stack *stack, const tl_frame *frame) {
    const tl_frame *caller = innermost(stack);
    if (caller && caller->kind == TL_MODULE_RUNTIME && frame->kind == TL_MODULE_RUNTIME) return;
    if (caller && caller->module == frame->module && !frame->is_named) return;
    tl_stack_push(stack, frame);
}

/* Leaves out the start-up code above main, and above a thread's function. */
static void push_program(tl_stack *stack, const tl_stack *native) {
    size_t first = 0;
    const bool has_entry = native->depth > 1 && native->frames[1]->kind == TL_MODULE_RUNTIME;
    if (has_entry &&
        (!native->frames[0]->is_named || begins_with(native->frames[0]->name, "_start")))
        first++;
    while (first < native->depth && native->frames[first]->kind == TL_MODULE_RUNTIME) first++;
    if (first == native->depth) first = 0;
    for (size_t i = first; i < native->depth; i++) push_native(stack, native->frames[i]);
}

/* What the interpreter does for a function is that function's own time. Only the named functions of
 * an extension that it has called are shown below it. */
static void push_extension(tl_stack *stack, const tl_stack *native) {
    size_t first = native->depth;
    for (size_t i = native->depth; i-- > 0;) {
        const tl_frame *frame = native->frames[i];
        if (strcmp(frame->name, "_PyEval_EvalFrameDefault") == 0) break;
        if (frame->kind == TL_MODULE_ORDINARY && frame->is_named) first = i;
    }
    for (size_t i = first; i < native->depth; i++)
        if (native->frames[i]->kind == TL_MODULE_ORDINARY && native->frames[i]->is_named)
            tl_stack_push(stack, native->frames[i]);
}

static bool drop_callers(tl_stack *stack, const char *const *timing_functions) {
    for (size_t i = stack->depth; i-- > 0;) {
        if (!begins_with_any(stack->frames[i]->name, timing_functions)) continue;
        const size_t first = i + 1 < stack->depth ? i + 1 : i;
        stack->depth -= first;
        memmove(stack->frames, stack->frames + first, stack->depth * sizeof *stack->frames);
        return true;
    }
    return false;
}

void tl_stack_shape(const tl_stack *native, const tl_stack *python, bool is_blocked,
                    const char *const *timing_functions, tl_shaped *shaped) {
    tl_stack *stack = &shaped->stack;
    stack->depth = 0;
    shaped->activity = TL_RUNS;
    shaped->waits_in = NULL;
    for (size_t i = 0; i < python->depth; i++) tl_stack_push(stack, python->frames[i]);
    if (python->depth)
        push_extension(stack, native);
    else
        push_program(stack, native);
    const bool is_within = timing_functions && drop_callers(stack, timing_functions);
    const bool is_cut = native->depth >= TL_MOST_FRAMES || python->depth >= TL_MOST_FRAMES;
    /* Go collects its garbage there, before it starts the clock. */
    shaped->is_timed = is_within ? strcmp(stack->frames[0]->name, "runtime.GC") != 0 : is_cut;
    if (!is_blocked) return;
    describe_wait(native, shaped);
    while (stack->depth > 1 && is_standard(innermost(stack))) stack->depth--;
}
