/* The simulated GPU's IPC handles. The content of a shared allocation moves into memory that other
 * processes map, so their kernels work on the very same bytes.
 *
 * 1. Only a whole allocation is shared, and never opened by its own process.
 * 2. What was opened is closed, not freed, and not under queued work.
 * 3. An allocation is not freed while another process has it open. */
#ifndef TL_GPU_TESTING_IPC_H
#define TL_GPU_TESTING_IPC_H

#include "engine/backends/gpu/testing/core/sim.h"

enum { SIM_IPC_HANDLE_BYTES = 64 };

sim_status sim_ipc_share(const sim_context *context, const void *address, void *handle);

/* With `is_local`, the descriptor that the handle begins with must be this process's own, as on
 * Intel's older drivers. */
sim_status sim_ipc_open(const sim_context *context, const void *handle, bool is_local,
                        void *address);
sim_status sim_ipc_close(const sim_context *context, const void *address);

/* For memory.c. Gives back a shared allocation's content; false if another process has it open. */
bool sim_ipc_release(const sim_allocation *allocation);

#endif
