/* Child processes. Each leads its own process group, which never outlives the harness. */
#ifndef TL_PROCESS_PROCESS_H
#define TL_PROCESS_PROCESS_H

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>
#include <trueline/error.h>

enum { TL_PROCESS_FIRST_SHARED_FD = 3, TL_PROCESS_MAX_SHARED = 4, TL_PROCESS_TAIL = 2048 };

typedef struct tl_process_spec {
    const char *const *argv; /* No shell; a bare name is looked up in PATH. */
    const char *folder;      /* NULL: the current one. */
    /* Lists of changes to the environment, applied in order: "NAME=VALUE", or "NAME" to remove. */
    const char *const *env[3];
    bool vary_layout; /* Pads the environment at random, which moves the stack. */
    int answer;       /* Above 0: the descriptor that takes its standard output alone. */
    int shared[TL_PROCESS_MAX_SHARED]; /* Become descriptors 3, 4, ... */
    size_t shared_count;
    struct tl_watch *watch; /* Unless NULL, it notes the files that the process opens. */
} tl_process_spec;

typedef struct tl_process {
    pid_t pid;                      /* 0 once it has ended. */
    int status;                     /* As waitpid gives it, once it has ended. */
    int output;                     /* Its standard output and error together; -1 at their end. */
    char tail[TL_PROCESS_TAIL + 1]; /* The last that it printed, secrets and all. */
    size_t tail_length;
    bool tail_is_cut;
} tl_process;

/* Starts a process, which the caller must end. TL_E_ABSENT means that there is no such program. */
bool tl_process_start(const tl_process_spec *spec, tl_process *process, tl_error *err);

void tl_process_drain(tl_process *process); /* Moves waiting output to the tail. */

/* Writes the tail's end as one line of text, masked, and empties the tail. */
void tl_process_take_output(tl_process *process, char *text, size_t capacity);

/* Prints the whole tail, masked, and empties it. */
void tl_process_print_output(tl_process *process, FILE *out);

/* Drains its output until it has exited or `fd` (may be -1) can be read. False after `timeout`
 * seconds, or on an interruption. */
bool tl_process_wait(tl_process *process, int fd, double timeout);

bool tl_process_has_exited(const tl_process *process);
void tl_process_pause(const tl_process *process); /* Its threads then cannot disturb a timing. */
void tl_process_resume(const tl_process *process);

/* The second returns the most bytes that it has had in memory since the first, or 0 if unknown. */
void tl_process_forget_peak(const tl_process *process);
double tl_process_peak(const tl_process *process);

/* Returns how many minor page faults its threads have had, or 0 if that is unknown. */
double tl_process_page_faults(const tl_process *process);

/* Waits up to `grace` seconds for it to exit, then kills what remains of its group. True if it
 * exited by itself. */
bool tl_process_end(tl_process *process, double grace);

/* Writes words such as "exited with status 2" or "crashed with SIGSEGV", and returns `text`. */
const char *tl_process_describe_end(const tl_process *process, char *text, size_t capacity);

/* Gets the output of a program that answers at once. It returns false unless that exits with 0. */
bool tl_process_ask(const char *const *argv, char *text, size_t capacity);

#endif
