#include "engine/tests/eigh/eigh_rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xFF, GUARD_BYTES = 256, SEED = 2024 };

eigh_problem eigh_describe(tl_dtype dtype, int batch_rank, const int64_t *batch, int64_t n) {
    int64_t shape[TL_MAX_RANK];
    for (int i = 0; i < batch_rank + 2; i++) shape[i] = i < batch_rank ? batch[i] : n;
    tl_tensor a, outputs[3];
    size_t count;
    const tl_op op = {sizeof op, "eigh", .inputs = {(tl_tensor *[]){&a}, 1}};
    MUST(tl_tensor_init(&a, dtype, batch_rank + 2, shape, &err) &&
         tl_op_def_find("eigh", &err)->describe(&op, outputs, &count, &err));
    return (eigh_problem){a,
                          outputs[TL_EIGH_W],
                          outputs[TL_EIGH_INFO],
                          outputs[TL_EIGH_V],
                          .vectors = true,
                          .label = "given"};
}

void eigh_allocate(eigh_problem *p) {
    tl_tensor *tensors[] = {&p->a, &p->w, &p->info, &p->v};
    for (size_t i = 0; i < TL_COUNT(tensors); i++) {
        MUST(tl_tensor_allocate(tensors[i], NULL, &err));
        memset(tensors[i]->data, POISON, (size_t)tl_tensor_span(tensors[i]));
    }
}

void eigh_free(eigh_problem *p) {
    tl_tensor *tensors[] = {&p->a, &p->w, &p->info, &p->v};
    for (size_t i = 0; i < TL_COUNT(tensors); i++) tl_tensor_free(tensors[i]);
}

eigh_problem eigh_from_family(tl_dtype dtype, int64_t batch, int64_t n, const char *family) {
    eigh_problem p = eigh_describe(dtype, 1, &batch, n);
    p.label = family;
    eigh_allocate(&p);
    MUST(tl_eigh_generate(&p.a, family, SEED, &err));
    return p;
}

eigh_problem eigh_from_rows(tl_dtype dtype, int64_t batch, int64_t n, const double *rows) {
    eigh_problem p = eigh_describe(dtype, 1, &batch, n);
    eigh_allocate(&p);
    for (int64_t index = 0; index < batch; index++) {
        const tl_matrix a = tl_matrix_of(&p.a, index);
        for (int64_t i = 0; i < n * n; i++) tl_matrix_set(&a, i / n, i % n, rows[i]);
    }
    return p;
}

/* A host tensor's twin on the device. All its bytes travel, with the gaps and guards. */
typedef struct twin {
    tl_tensor view, bytes, before, after;
} twin;

/* An input has no guards, so that a sanitizer sees any read past it. */
static void upload(const device_rig *rig, const tl_tensor *host, bool is_input, twin *t) {
    const int64_t guard = is_input ? 0 : GUARD_BYTES, size = tl_tensor_span(host) + 2 * guard;
    MUST(tl_tensor_init(&t->bytes, TL_U8, 1, &size, &err));
    t->before = t->after = t->bytes;
    MUST(tl_tensor_allocate(&t->bytes, rig->device, &err) &&
         tl_tensor_allocate(&t->before, NULL, &err) && tl_tensor_allocate(&t->after, NULL, &err));
    memset(t->before.data, POISON, (size_t)size);
    if (is_input) memcpy(t->before.data, host->data, (size_t)size);
    MUST(tl_stream_copy(rig->stream, &t->bytes, &t->before, &err));
    t->view = *host;
    t->view.device = rig->device;
    t->view.data = t->bytes.data;
    t->view.offset += guard;
}

static void download(const device_rig *rig, const tl_tensor *host, bool is_input, twin *t) {
    MUST(tl_stream_copy(rig->stream, &t->after, &t->bytes, &err));
    if (!is_input) {
        tl_tensor written = t->view, allowed = t->view;
        written.device = allowed.device = NULL;
        written.data = t->after.data;
        allowed.data = t->before.data;
        MUST(tl_tensor_copy_host(host, &written, &err) &&
             tl_tensor_copy_host(&allowed, &written, &err));
    }
    if (memcmp(t->before.data, t->after.data, (size_t)t->bytes.shape[0]) != 0)
        cr_assert_fail("%s wrote %s", rig->name, is_input ? "to its input" : "outside an output");
    tl_tensor_free(&t->bytes);
    tl_tensor_free(&t->before);
    tl_tensor_free(&t->after);
}

/* `operands` are a, w, info and v. The caller frees the attributes. */
static tl_op op_of(const eigh_problem *p, tl_tensor *const *operands) {
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "uplo", p->upper ? "U" : "L", &err) &&
         tl_attrs_set_bool(attrs, "vectors", p->vectors, &err));
    return (tl_op){sizeof(tl_op), "eigh", attrs, .inputs = {operands, 1},
                   .outputs = {operands + 1, p->vectors ? 3 : 2}};
}

bool eigh_solve(const device_rig *rig, const eigh_problem *p) {
    const tl_tensor *hosts[] = {&p->a, &p->w, &p->info, &p->v};
    twin twins[TL_COUNT(hosts)];
    tl_tensor *views[TL_COUNT(hosts)];
    for (size_t i = 0; i < TL_COUNT(hosts); i++) {
        upload(rig, hosts[i], i == 0, &twins[i]);
        views[i] = &twins[i].view;
    }
    const tl_op op = op_of(p, views);
    tl_error why;
    const bool ran = tl_stream_run(rig->stream, &op, &why);
    tl_attrs_free((tl_attrs *)op.attrs);
    if (!ran) {
        cr_assert(why.code == TL_E_UNSUPPORTED && p->w.dtype == TL_F64 && strstr(why.cause, "f64"),
                  "%s: %s", rig->name, why.cause);
        fprintf(stderr, "[SKIP] skipped on %s: %s\n", rig->name, why.cause);
    }
    for (size_t i = 0; i < TL_COUNT(hosts); i++) download(rig, hosts[i], i == 0, &twins[i]);
    return ran;
}

tl_eigh_errors eigh_errors(const eigh_problem *p) {
    eigh_problem copy = *p;
    tl_tensor *const operands[] = {&copy.a, &copy.w, &copy.info, &copy.v};
    const tl_op op = op_of(p, operands);
    tl_eigh_errors errors;
    MUST(tl_eigh_measure(&op, &errors, &err));
    tl_attrs_free((tl_attrs *)op.attrs);
    return errors;
}

bool eigh_check(const device_rig *rig, const eigh_problem *p) {
    if (!eigh_solve(rig, p)) return false;
    const tl_eigh_errors e = eigh_errors(p);
    const double limit = rig->is_peer ? 50 : 10;
    char shape[128];
    cr_expect(!e.fault[0] && e.residual.value < limit && e.orthogonality.value < limit &&
                  e.eigenvalues.value < limit,
              "%s, %s %s, uplo %c, vectors %d: residual %g (matrix %lld), orthogonality %g (%lld), "
              "eigenvalues %g (%lld) %s",
              rig->name, p->label, tl_tensor_format(&p->a, shape, sizeof shape),
              p->upper ? 'U' : 'L', p->vectors, e.residual.value, (long long)e.residual.matrix,
              e.orthogonality.value, (long long)e.orthogonality.matrix, e.eigenvalues.value,
              (long long)e.eigenvalues.matrix, e.fault);
    return true;
}

double eigh_value(const eigh_problem *p, int64_t matrix, int64_t index) {
    const tl_matrix w = tl_matrix_of_vector(&p->w, matrix);
    return creal(tl_matrix_get(&w, index, 0));
}

int32_t *eigh_info(const eigh_problem *p, int64_t matrix) {
    return (int32_t *)tl_batch_item(&p->info, p->info.rank, matrix);
}
