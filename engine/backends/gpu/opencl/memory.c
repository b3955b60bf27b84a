/* The OpenCL driver's memory and queues.
 *
 * A buffer object may move between launches, so a kernel reaches only those that are its arguments.
 * Shared virtual memory (SVM) stays in place, and serves instead where the device has it. Freeing
 * that does not wait for queued work, so the device knows its queues. */
#include "engine/backends/gpu/opencl/api.h"
#include <stdlib.h>

struct tl_opencl_queue {
    tl_opencl_queue *next;
    cl_command_queue handle;
};

bool tl_opencl_allocate(void *device, int64_t bytes, void **buffer, tl_error *err) {
    const tl_opencl_device *cl = device;
    if (cl->uses_svm) {
        *buffer = tl_cl.clSVMAlloc(cl->context, CL_MEM_READ_WRITE, (size_t)bytes, 0);
        return tl_opencl_check(*buffer ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE,
                               "clSVMAlloc", err);
    }
    cl_int status;
    *buffer = tl_cl.clCreateBuffer(cl->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &status);
    return tl_opencl_check(status, "clCreateBuffer", err);
}

void tl_opencl_release(void *device, void *buffer) {
    tl_opencl_device *cl = device;
    if (!cl->uses_svm) {
        tl_cl.clReleaseMemObject(buffer);
        return;
    }
    pthread_mutex_lock(&cl->queues_lock);
    for (const tl_opencl_queue *queue = cl->queues; queue; queue = queue->next)
        tl_cl.clFinish(queue->handle);
    pthread_mutex_unlock(&cl->queues_lock);
    tl_cl.clSVMFree(cl->context, buffer);
}

/* A blocking write may return as soon as the host's memory has been read. */
bool tl_opencl_upload(void *device, void *stream, void *buffer, int64_t offset, const void *from,
                      int64_t bytes, tl_error *err) {
    if (((tl_opencl_device *)device)->uses_svm)
        return TL_CL(err, clEnqueueSVMMemcpy, stream, CL_TRUE, (char *)buffer + offset, from,
                     (size_t)bytes, 0, NULL, NULL);
    return TL_CL(err, clEnqueueWriteBuffer, stream, buffer, CL_TRUE, (size_t)offset, (size_t)bytes,
                 from, 0, NULL, NULL) &&
           TL_CL(err, clFinish, stream);
}

bool tl_opencl_download(void *device, void *stream, void *to, void *buffer, int64_t offset,
                        int64_t bytes, tl_error *err) {
    if (((tl_opencl_device *)device)->uses_svm)
        return TL_CL(err, clEnqueueSVMMemcpy, stream, CL_TRUE, to, (char *)buffer + offset,
                     (size_t)bytes, 0, NULL, NULL);
    return TL_CL(err, clEnqueueReadBuffer, stream, buffer, CL_TRUE, (size_t)offset, (size_t)bytes,
                 to, 0, NULL, NULL);
}

bool tl_opencl_stream_create(void *device, void **stream, tl_error *err) {
    tl_opencl_device *cl = device;
    tl_opencl_queue *queue = malloc(sizeof *queue);
    if (!queue) return tl_fail_memory(err);
    cl_int status;
    *stream = tl_cl.clCreateCommandQueue(cl->context, cl->id, CL_QUEUE_PROFILING_ENABLE, &status);
    if (!tl_opencl_check(status, "clCreateCommandQueue", err)) {
        free(queue);
        return false;
    }
    pthread_mutex_lock(&cl->queues_lock);
    *queue = (tl_opencl_queue){cl->queues, *stream};
    cl->queues = queue;
    pthread_mutex_unlock(&cl->queues_lock);
    return true;
}

void tl_opencl_stream_destroy(void *device, void *stream) {
    tl_opencl_device *cl = device;
    tl_cl.clFinish(stream);
    pthread_mutex_lock(&cl->queues_lock);
    tl_opencl_queue **link = &cl->queues;
    while ((*link)->handle != stream) link = &(*link)->next;
    tl_opencl_queue *queue = *link;
    *link = queue->next;
    pthread_mutex_unlock(&cl->queues_lock);
    free(queue);
    tl_cl.clReleaseCommandQueue(stream);
}
