/* The inside of the worker for built-in back ends and plug-ins: `trueline worker MODULE`. */
#ifndef TL_SERVER_SERVE_H
#define TL_SERVER_SERVE_H

/* Answers requests until the harness closes the channel, and returns the exit status. */
int tl_worker_serve(const char *module);

#endif
