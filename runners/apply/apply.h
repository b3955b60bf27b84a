/* `apply`: one operation or exported program on tensors from a file. It runs in a worker, so that
 * any back end can serve. */
#ifndef TL_APPLY_APPLY_H
#define TL_APPLY_APPLY_H

#include "runners/case/case.h"
#include "runners/suite/suite.h"

typedef struct tl_apply_request {
    const char *what;              /* An operation's name, or a program's path. */
    const char *const *attributes; /* Each is KEY=VALUE. The list ends with NULL. */
    const char *in, *out;          /* Only a program may do without `in`. */
    const tl_suite_backend *backend;
    int threads;
} tl_apply_request;

typedef struct tl_application {
    tl_op_def def; /* That of a program has only a name and attributes. */
    tl_attrs *attrs;
    tl_case *c;
    tl_op op;
    tl_tensor **operands;    /* What `op` points into. */
    tl_tensor_list *results; /* Views of the case's outputs that are written. */
    double timeout;
    char kernel[256];
} tl_application;

bool tl_apply_is_program(const char *what);

/* Runs the request and writes its results. Clear `a` afterwards, even if this fails. */
bool tl_apply(const tl_apply_request *request, tl_application *a, tl_error *err);

/* After tl_apply, fails if the operation flagged part of its work as failed. */
bool tl_application_status(const tl_application *a, tl_error *err);

void tl_application_clear(tl_application *a);

#endif
