/* libtrueline: everything that a program needs to run operations. */
#ifndef TRUELINE_H
#define TRUELINE_H

#include <trueline/attention.h>
#include <trueline/device.h>
#include <trueline/dlpack.h>
#include <trueline/graph.h>
#include <trueline/linear.h>
#include <trueline/model.h>
#include <trueline/mx.h>
#include <trueline/optimizer.h>
#include <trueline/pool.h>
#include <trueline/team.h>
#include <trueline/tensor_file.h>
#include <trueline/tensor_ops.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *tl_version(void);

#ifdef __cplusplus
}
#endif
#endif
