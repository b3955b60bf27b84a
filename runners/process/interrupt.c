#include "runners/process/interrupt.h"
#include <signal.h>
#include <stdio.h>
#include <trueline/error.h>

static volatile sig_atomic_t caught;

static void note_signal(int number) { caught = number; }

void tl_interrupt_catch(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TL_COUNT(signals); i++) {
        struct sigaction before,
            action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
        /* Under nohup the hang-up stays ignored. */
        if (signals[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN))
            sigaction(signals[i], &action, NULL);
    }
}

bool tl_interrupted(void) { return caught != 0; }

void tl_interrupt_deliver(void) {
    if (!caught) return;
    fflush(NULL);
    signal(caught, SIG_DFL);
    raise(caught);
}
