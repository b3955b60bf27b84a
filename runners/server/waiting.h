/* The executor of the probes whose calls wait for a GPU: transfers, and a launch. */
#ifndef TL_SERVER_WAITING_H
#define TL_SERVER_WAITING_H

#include "runners/case/executor.h"

extern const tl_executor tl_executor_waiting;

#endif
