/* A worker's replies. The input is a JSON object. Its `replies` answer hello, load, upload, run,
 * download and unload, and one that is a text is sent as it stands. What they say is stored as a
 * result of its `workload` with its `params`, so that each section of the report gets to see it. */
#include "result_files.h"
#include "results/store/merge.h"
#include "runners/worker/shared_case.h"
#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 3, TIMEOUT_SECONDS = 5 };

static const char replay[] = "while IFS= read -r reply && read -r request <&3; do\n"
                             "    printf '%s\\n' \"$reply\" >&3\n"
                             "done <replies";

static void write_replies(json_object *replies) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; i < tl_json_length(replies); i++) {
        json_object *reply = json_object_array_get_idx(replies, i);
        const bool is_text = json_object_is_type(reply, json_type_string);
        fprintf(out, "%s\n", is_text ? json_object_get_string(reply) : tl_json_line(reply));
    }
    fclose(out);
    fuzz_write("replies", text, size);
    free(text);
}

static void store_run(const tl_worker *worker, tl_result result) {
    const json_object *device = tl_worker_device(worker);
    tl_run_backend backend = {.name = result.backend,
                              .device = tl_json_string(device, "name"),
                              .emulated = tl_json_bool(device, "emulated"),
                              .properties = json_object_new_object()};
    tl_json_merge_flat(backend.properties, tl_json_member(worker->hello, "properties"));
    result.emulated = backend.emulated;
    const tl_run run = {.uuid = "1",
                        .started = "2025-01-01T00:00:00Z",
                        .kind = "run",
                        .backends = &backend,
                        .backend_count = 1,
                        .results = &result,
                        .result_count = 1};
    tl_error err = {0};
    tl_store *store;
    tl_merger *merger = NULL;
    fuzz_require(tl_store_open(FUZZ_STORE, TL_STORE_WRITE, &store, &err) &&
                     tl_merger_begin(store, &merger, &err) &&
                     tl_merger_add_run(merger, &run, &(tl_merged){0}, &err) &&
                     tl_merger_end(merger, true, &err),
                 &err);
    tl_store_close(store);
    json_object_put(backend.properties);
}

static void run_case(tl_worker *worker, json_object *input) {
    const tl_case empty = {.inputs = tl_tensor_list_new(),
                           .outputs = tl_tensor_list_new(),
                           .temporaries = tl_tensor_list_new()};
    tl_error why = {0};
    tl_shared_case shared;
    double seconds[SAMPLES], elapsed;
    const bool ok = tl_shared_case_load(&shared, worker, &empty, 1, TIMEOUT_SECONDS, &why) &&
                    tl_shared_case_run(&shared, 1, SAMPLES, false, seconds, &elapsed, &why) &&
                    tl_shared_case_download(&shared, &why);
    fuzz_require(ok || why.cause[0], &why);
    tl_round round = {
        .calls = 1, .hot = seconds, .hot_count = ok ? SAMPLES : 0, .metrics = shared.metrics};
    store_run(worker, (tl_result){.suite = "suite",
                                  .case_name = "case",
                                  .workload = tl_json_string(input, "workload"),
                                  .params = tl_json_object(input, "params"),
                                  .backend = "worker",
                                  .kernel = shared.kernel,
                                  .status = ok ? TL_STATUS_OK : TL_STATUS_FAILED,
                                  .reason = why.cause,
                                  .bytes = 1e3,
                                  .flops = 1e3,
                                  .bandwidth = 1e10,
                                  .peak = 1e11,
                                  .rounds = &round,
                                  .round_count = 1});
    tl_shared_case_unload(&shared, &why);
    tl_tensor_list_free(empty.inputs);
    tl_tensor_list_free(empty.outputs);
    tl_tensor_list_free(empty.temporaries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_object *input = fuzz_parse_json(data, size);
    if (!input) return 0;
    fuzz_begin_input(data, size);
    write_replies(tl_json_member(input, "replies"));
    const tl_suite_backend backend = {.name = "worker",
                                      .kind = TL_SUITE_WORKER,
                                      .worker = (const char *[]){"/bin/sh", "-c", replay, NULL},
                                      .env = (const char *[]){NULL}};
    tl_error err = {0};
    tl_worker *worker = tl_worker_start(&backend, TIMEOUT_SECONDS, &err);
    fuzz_require(worker || err.cause[0], &err);
    if (worker) {
        run_case(worker, input);
        tl_worker_stop(worker);
        fuzz_show_store();
    }
    json_object_put(input);
    return 0;
}
