#include "runners/sampler/space.h"
#include "runners/sampler/python.h"
#include "runners/sampler/recording.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* Generated code is in no module however often we look. So many samples then go without a look. */
enum { PATIENCE = 50 };

struct tl_space {
    pid_t process; /* It is 0 once the space is retired. */
    size_t users;
    Dwfl *dwfl;
    bool is_attached;
    int samples_until_look;
    tl_python python;
    LIST_ENTRY(tl_space) link;
};

typedef struct stack {
    Dwarf_Addr addresses[TL_MOST_FRAMES];
    size_t depth;
} stack;

static LIST_HEAD(, tl_space) spaces;

/* Unwinding needs only what a module itself holds. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static pid_t process_of(pid_t thread) {
    static const char key[] = "Tgid:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)thread);
    FILE *file = fopen(line, "re");
    pid_t process = thread;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            process = (pid_t)strtol(line + strlen(key), NULL, 10);
    if (file) fclose(file);
    return process;
}

static int note_module(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                       void *context) {
    (void)start;
    tl_space *space = context;
    if (!*data) *data = (void *)(tl_module_number(path) + 1);
    if (!space->python.runtime) tl_python_find(&space->python, module, path);
    return DWARF_CB_OK;
}

static void read_modules(tl_space *space, pid_t thread) {
    dwfl_report_begin(space->dwfl);
    dwfl_linux_proc_report(space->dwfl, thread);
    dwfl_report_end(space->dwfl, NULL, NULL);
    dwfl_getmodules(space->dwfl, note_module, space, 0);
    if (!space->is_attached)
        space->is_attached = dwfl_linux_proc_attach(space->dwfl, thread, true) == 0;
}

tl_space *tl_space_of(pid_t thread) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    const pid_t process = process_of(thread);
    tl_space *space = LIST_FIRST(&spaces);
    while (space && space->process != process) space = LIST_NEXT(space, link);
    if (!space) {
        space = tl_must_have(calloc(1, sizeof *space));
        space->process = process;
        space->dwfl = tl_must_have(dwfl_begin(&callbacks));
        LIST_INSERT_HEAD(&spaces, space, link);
        read_modules(space, thread);
    }
    space->users++;
    return space;
}

void tl_space_release(tl_space *space) {
    if (!space) return;
    space->users--;
    if (space->users) return;
    LIST_REMOVE(space, link);
    dwfl_end(space->dwfl);
    free(space);
}

void tl_space_retire(pid_t process) {
    for (tl_space *space = LIST_FIRST(&spaces); space; space = LIST_NEXT(space, link))
        if (space->process == process) space->process = 0;
}

/* A caller's address is the one after its call, which may already be another function's. */
static int take_frame(Dwfl_Frame *frame, void *context) {
    stack *s = context;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    s->addresses[s->depth++] = address - !is_exact;
    return s->depth < TL_MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Gives the number of the module that holds an address, and the address as its file has it. */
static bool locate(const tl_space *space, Dwarf_Addr address, size_t *number, Dwarf_Addr *in_file) {
    Dwfl_Module *module = dwfl_addrmodule(space->dwfl, address);
    Dwarf_Addr start, end, bias;
    void **data;
    if (!module) return false;
    dwfl_module_info(module, &data, &start, &end, NULL, NULL, NULL, NULL);
    if (address < start || address >= end || !dwfl_module_getelf(module, &bias)) return false;
    *number = (size_t)*data - 1;
    *in_file = address - bias;
    return true;
}

/* Says whether every frame lies in a known module. What was unwound before a failure is kept. */
static bool unwind(const tl_space *space, pid_t thread, stack *s) {
    s->depth = 0;
    dwfl_getthread_frames(space->dwfl, thread, take_frame, s);
    for (size_t i = 0; i < s->depth; i++)
        if (!locate(space, s->addresses[i], &(size_t){0}, &(Dwarf_Addr){0})) return false;
    return s->depth > 0;
}

char *tl_space_frames(tl_space *space, pid_t thread) {
    stack s;
    if (space->samples_until_look) space->samples_until_look--;
    if (!unwind(space, thread, &s) && !space->samples_until_look) {
        read_modules(space, thread);
        if (!unwind(space, thread, &s)) space->samples_until_look = PATIENCE;
    }
    char *text;
    size_t length;
    FILE *out = tl_must_have(open_memstream(&text, &length));
    for (size_t i = 0; i < s.depth; i++) {
        size_t number;
        Dwarf_Addr in_file = 0;
        if (!locate(space, s.addresses[i], &number, &in_file))
            number = tl_module_number(TL_NO_MODULE);
        fprintf(out, " %zu:%" PRIx64, number, in_file);
    }
    if (space->python.runtime) tl_python_frames(&space->python, space->process, thread, out);
    return tl_must_have(fclose(out) == 0 ? text : NULL);
}
