/* Ctrl-C and its kin. The first asks the work to stop in good order; a second ends the program. */
#ifndef TL_PROCESS_INTERRUPT_H
#define TL_PROCESS_INTERRUPT_H

#include <stdbool.h>

void tl_interrupt_catch(void);
bool tl_interrupted(void);

/* Dies of the signal that was caught, if any, so that a calling shell stops too. */
void tl_interrupt_deliver(void);

#endif
