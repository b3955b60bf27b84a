/* Queues of work that run as late as they may. */
#include "engine/backends/gpu/testing/core/pages.h"
#include "engine/backends/gpu/testing/core/scripts.h"
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_DEPTH = 1024 }; /* About where NVIDIA's driver makes a launch wait. */

typedef struct sim_command {
    struct sim_command *next;
    sim_work work;
    alignas(max_align_t) char data[];
} sim_command;

static void remove_after(sim_stream *stream, sim_command *before) {
    sim_command **link = before ? &before->next : &stream->first, *command = *link;
    *link = command->next;
    if (stream->last == command) stream->last = before;
    stream->queued -= !command->work.is_barrier;
    free(command);
}

/* Runs one command, or waits for the thread that is running one. */
static void step(sim_stream *stream) {
    if (stream->running) {
        sim_wait_for_other_calls();
        return;
    }
    sim_command *before = NULL, *command = stream->first;
    while (stream->unordered && !command->work.is_barrier && command->next &&
           !command->next->work.is_barrier) {
        before = command;
        command = command->next;
    }
    stream->running = true;
    command->work.run(command->data);
    stream->running = false;
    remove_after(stream, before);
}

void sim_enqueue(sim_stream *stream, const sim_work *work) {
    if (stream->recording) {
        sim_script_add(stream->recording, work);
        return;
    }
    sim_command *command = malloc(sizeof *command + work->size);
    if (!command) sim_die("out of memory");
    command->next = NULL;
    command->work = *work;
    memcpy(command->data, work->data, work->size);
    *(stream->last ? &stream->last->next : &stream->first) = command;
    stream->last = command;
    stream->queued += !work->is_barrier;
    while (stream->queued > QUEUE_DEPTH) step(stream);
}

typedef struct copy {
    void *to, *from;
    size_t size;
} copy;

static void run_copy(void *data) {
    const copy *job = data;
    memcpy(job->to, job->from, job->size);
}

sim_status sim_enqueue_copy(sim_stream *stream, void *to, const void *from, size_t size) {
    copy job = {to, (void *)from, size};
    const sim_allocation *target = NULL, *source = NULL;
    const sim_context *context = stream->object.context;
    if (sim_allocation_at(to) || sim_is_reserved(to))
        SIM_TRY(sim_resolve(context, to, size, &target, &job.to));
    if (sim_allocation_at(from) || sim_is_reserved(from))
        SIM_TRY(sim_resolve(context, from, size, &source, &job.from));
    sim_enqueue(stream, &(sim_work){run_copy, &job, sizeof job, .uses = {target, source}});
    return SIM_OK;
}

void sim_finish(sim_stream *stream) {
    while (stream->first) step(stream);
}

void sim_finish_context(const sim_context *context) {
    for (sim_stream *stream = NULL; (stream = sim_next(SIM_STREAM, stream));)
        if (stream->object.context == context) sim_finish(stream);
}

static sim_stream *user_of(const void *object, bool may_be_running) {
    for (sim_stream *stream = NULL; (stream = sim_next(SIM_STREAM, stream));) {
        if (stream->running && !may_be_running) continue;
        if (stream == object && stream->first) return stream;
        for (const sim_command *command = stream->first; command; command = command->next)
            for (int i = 0; i < SIM_MAX_USES; i++)
                if (command->work.uses[i] == object) return stream;
    }
    return NULL;
}

bool sim_in_use(const void *object) { return user_of(object, true); }

void sim_finish_users(const void *object) {
    for (sim_stream *stream; (stream = user_of(object, true));) step(stream);
}

bool sim_step_another_user(const void *object) {
    sim_stream *stream = user_of(object, false);
    if (stream) step(stream);
    return stream;
}

void sim_drop_all_work(void) {
    for (sim_stream *stream = NULL; (stream = sim_next(SIM_STREAM, stream));)
        while (stream->first && !stream->running) remove_after(stream, NULL);
}
