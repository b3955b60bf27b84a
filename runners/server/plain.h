/* The executor of ordinary cases, whose steps run on one device and are timed together. */
#ifndef TL_SERVER_PLAIN_H
#define TL_SERVER_PLAIN_H

#include "runners/case/executor.h"

/* It takes any case, so it comes last in the table. */
extern const tl_executor tl_executor_plain;

#endif
