/* A case in stages inside the engine's worker. Each stage is loaded as a case of its own, or is a
 * step that writes or reads a file, and they hand their tensors on through the arena. */
#ifndef TL_SERVER_STAGED_H
#define TL_SERVER_STAGED_H

#include "runners/case/executor.h"

extern const tl_executor tl_executor_staged;

#endif
