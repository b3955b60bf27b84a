/* `apply`: one operation or exported program on tensors from a file. */
#include "runners/apply/apply.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/requests.h"

enum { MOST_LISTED = 20 };

static bool fail_for_want_of(const char *missing, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "for example: trueline apply eigh --in a.npy --out w.npz",
                   "apply needs %s", missing);
}

static bool check_usage(const tl_options *options, tl_error *err) {
    if (!options->operands.count) return fail_for_want_of("an operation", err);
    if (!options->in && !tl_apply_is_program(options->operands.at[0]))
        return fail_for_want_of("--in FILE", err);
    if (!options->out) return fail_for_want_of("--out FILE", err);
    return options->backends.count <= 1 ||
           tl_fail(err, TL_E_INPUT, "give --backend once", "apply runs on one back end");
}

static bool make_request(const tl_options *options, tl_suites *suites, tl_apply_request *request,
                         tl_error *err) {
    if (!check_usage(options, err) ||
        !tl_output_check(options, TL_OUTPUT_TENSORS, options->out, err) ||
        !tl_options_load_backends(options, suites, err))
        return false;
    const char *backend = options->backends.count ? options->backends.at[0] : "cpu";
    *request = (tl_apply_request){.what = options->operands.at[0],
                                  .attributes = options->operands.at + 1,
                                  .in = options->in,
                                  .out = options->out,
                                  .backend = tl_suite_backend_named(suites->at[0], backend, err),
                                  .threads = options->threads ? options->threads : 1};
    return request->backend;
}

static void print_text(const tl_apply_request *request, const tl_application *a) {
    tl_print_line("%s, from %s (%s)", request->out, request->backend->name, a->kernel);
    const size_t count = tl_tensor_list_count(a->results);
    char text[256];
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        tl_print_line("  %-6s %s", tl_tensor_list_name(a->results, i),
                      tl_tensor_format(tl_tensor_list_at(a->results, i), text, sizeof text));
    if (count > MOST_LISTED) tl_print_line("  and %zu more", count - MOST_LISTED);
}

static bool print_json(const tl_apply_request *request, const tl_application *a, tl_error *err) {
    json_object *answer = json_object_new_object(), *outputs = json_object_new_object();
    tl_json_set_text(answer, "backend", request->backend->name);
    tl_json_set_text(answer, "kernel", a->kernel);
    json_object_object_add(answer, "outputs", outputs);
    char text[256];
    for (size_t i = 0; i < tl_tensor_list_count(a->results); i++)
        tl_json_set_text(outputs, tl_tensor_list_name(a->results, i),
                         tl_tensor_format(tl_tensor_list_at(a->results, i), text, sizeof text));
    const bool ok = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static int run_request(const tl_options *options, const tl_apply_request *request,
                       tl_application *a) {
    tl_error err;
    if (!tl_apply(request, a, &err)) return tl_complain(&err);
    if (!options->json)
        print_text(request, a);
    else if (!print_json(request, a, &err))
        return tl_complain(&err);
    if (tl_application_status(a, &err)) return TL_EXIT_GOOD;
    tl_complain(&err);
    return TL_EXIT_WRONG;
}

static int apply(const tl_options *options) {
    tl_suites suites = {0};
    tl_apply_request request;
    tl_application a = {0};
    tl_error err;
    const int status = make_request(options, &suites, &request, &err)
                           ? run_request(options, &request, &a)
                           : tl_complain(&err);
    tl_application_clear(&a);
    tl_suites_clear(&suites);
    return status;
}

const tl_command tl_command_apply = {
    .name = "apply",
    .usage = "OP --in FILE --out FILE [KEY=VALUE...]",
    .summary = "runs one operation or a .pt2 program on tensors from a file",
    .most_operands = SIZE_MAX,
    .details =
        "The default back end is cpu. The answer is written as it comes, and is not judged.\n"
        "A tensor that is not used gets a warning, or is refused if its name shows that it was\n"
        "meant to count.\n\n"
        "eigh (uplo=L|U, vectors=true|false) reads a[..., n, n], or a file's only tensor, and\n"
        "writes w, v and info. A matrix that fails gets NaN and a non-zero info; the file is\n"
        "still written, and the exit status is 1.\n\n"
        "adam, adamw, sgd, adagrad and muon take PyTorch's arguments, and fused=true|false. They\n"
        "read param.X and grad.X for any names X, and optionally earlier state (step.X,\n"
        "exp_avg.X, ...), grad_scale, found_inf and lr. They write param.X and the state.\n\n"
        "attention (mask=none|causal|window|document, window=, softcap=, alibi=, score_mod=,\n"
        "mask_mod=) reads q, k and v[batch, heads, seq, dim], and attn_mask, documents, pages and\n"
        "lengths if the file has them. rope (pairing=half|interleaved) reads x and perhaps\n"
        "positions. Both write out.\n\n"
        "OP may be a .pt2 program (mode=graph|eager, stance=, timeout=SECONDS). It reads the\n"
        "program's inputs by name, and writes out.0, out.1, ...\n\n"
        "Examples:\n"
        "  trueline apply model.pt2 --in batch.safetensors --out logits.safetensors\n"
        "  trueline apply adamw --in model.safetensors --out next.safetensors betas=0.9,0.99\n"
        "  trueline apply eigh --in covariances.npy --out eigen.npz\n"
        "  trueline apply eigh --in bus.mtx --out values.npz vectors=false --backend openblas\n",
    .run = apply};
