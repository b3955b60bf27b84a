/* Recurrent cells, and layers of them with their steps unrolled. A row's detail is "lstm", "gru" or
 * the name of a plain cell's activation. */
#include "engine/program/operators/operators.h"
#include <string.h>

typedef struct state {
    tl_view hidden, memory; /* Only an LSTM has the second. */
} state;

static tl_view gate(tl_lowering *l, tl_view gates, int which, int count) {
    const int last = tl_ir_dim(l, -1, gates->rank);
    const int64_t size = gates->shape[last] / count;
    return tl_ir_narrow(l, gates, last, which * size, size);
}

static state lstm_step(tl_lowering *l, tl_view gates, tl_view memory) {
    memory = tl_ir_compute(
        l, gates->dtype, "sigmoid(b) * d + sigmoid(a) * tanh(c)",
        TL_VIEWS(gate(l, gates, 0, 4), gate(l, gates, 1, 4), gate(l, gates, 2, 4), memory));
    return (state){tl_ir_compute(l, gates->dtype, "sigmoid(a) * tanh(b)",
                                 TL_VIEWS(gate(l, gates, 3, 4), memory)),
                   memory};
}

/* `fed` is the input after its linear layer. */
static state step(tl_lowering *l, const char *kind, tl_view fed, state s, tl_view w, tl_view bias) {
    tl_view kept = tl_ir_linear(l, s.hidden, w, bias);
    if (s.memory)
        return lstm_step(l, tl_ir_compute(l, fed->dtype, "a + b", TL_VIEWS(fed, kept)), s.memory);
    if (strcmp(kind, "gru") != 0)
        return (state){.hidden = tl_ir_compute(l, fed->dtype, tl_ir_text(l, "%s(a + b)", kind),
                                               TL_VIEWS(fed, kept))};
    return (state){
        .hidden = tl_ir_compute(
            l, fed->dtype, "n = tanh(c + sigmoid(a + d) * f); n + sigmoid(b + e) * (g - n)",
            TL_VIEWS(gate(l, fed, 0, 3), gate(l, fed, 1, 3), gate(l, fed, 2, 3),
                     gate(l, kept, 0, 3), gate(l, kept, 1, 3), gate(l, kept, 2, 3), s.hidden))};
}

static state read_state(tl_lowering *l, const tl_call_site *n) {
    if (strcmp(n->detail, "lstm") != 0) return (state){.hidden = tl_arg_tensor(l, n, 1)};
    const tl_views both = tl_arg_tensors(l, n, 1);
    if (both.count != 2) tl_ir_refuse(l, "its state must be two tensors");
    return (state){both.at[0], both.at[1]};
}

tl_value tl_lower_cell(tl_lowering *l, const tl_call_site *n) {
    tl_view fed =
        tl_ir_linear(l, tl_arg_tensor(l, n, 0), tl_arg_tensor(l, n, 2), tl_arg_optional(l, n, 4));
    const state s =
        step(l, n->detail, fed, read_state(l, n), tl_arg_tensor(l, n, 3), tl_arg_optional(l, n, 5));
    return s.memory ? tl_value_list(l, TL_VIEWS(s.hidden, s.memory)) : tl_value_of(s.hidden);
}

enum { INPUT, STATE, WEIGHTS, HAS_BIASES, LAYERS, DROPOUT, TRAIN, BOTH_WAYS, BATCH_FIRST };

static tl_views new_views(tl_lowering *l, size_t count) {
    return (tl_views){tl_ir_allocate(l, count, sizeof(tl_view)), count};
}

/* One layer in one direction over x[time, batch, features]. An odd last weight is a projection. */
static tl_view sweep(tl_lowering *l, const char *kind, tl_view x, tl_views w, bool backward,
                     state *s) {
    const bool has_biases = w.count >= 4;
    tl_view fed = tl_ir_linear(l, x, w.at[0], has_biases ? w.at[2] : NULL);
    const tl_views outputs = new_views(l, (size_t)x->shape[0]);
    for (int64_t i = 0; i < x->shape[0]; i++) {
        const int64_t time = backward ? x->shape[0] - 1 - i : i;
        *s = step(l, kind, tl_ir_narrow(l, fed, 0, time, 1), *s, w.at[1],
                  has_biases ? w.at[3] : NULL);
        if (w.count % 2) s->hidden = tl_ir_linear(l, s->hidden, w.at[w.count - 1], NULL);
        outputs.at[time] = s->hidden;
    }
    return tl_ir_concatenate(l, outputs, 0);
}

tl_value tl_lower_recurrent(tl_lowering *l, const tl_call_site *n) {
    tl_view x = tl_arg_tensor(l, n, INPUT), sweeps[2];
    const state first = read_state(l, n);
    const tl_views weights = tl_arg_tensors(l, n, WEIGHTS);
    const int64_t layers = tl_arg_int(l, n, LAYERS);
    const size_t ways = tl_arg_int(l, n, BOTH_WAYS) ? 2 : 1, count = ways * (size_t)layers;
    const int time = tl_arg_int(l, n, BATCH_FIRST) != 0;
    if (layers < 1 || count > weights.count / 2 || x->rank != 3 || x->shape[time] == 0 ||
        first.hidden->rank != 3 || (first.memory && first.memory->rank != 3))
        tl_ir_refuse(l, "its layers, weights and state do not fit %s", tl_ir_format(l, x));
    if (layers > 1 && tl_arg_real(l, n, DROPOUT) != 0 && tl_arg_int(l, n, TRAIN))
        tl_ir_lack(l, "random dropout (call eval() before exporting)");
    const size_t each = weights.count / count;
    const tl_views hidden = new_views(l, count), memory = new_views(l, count);
    x = tl_ir_transpose(l, x, 0, time);
    for (size_t i = 0; i < count; i++) {
        state s = {tl_ir_narrow(l, first.hidden, 0, (int64_t)i, 1),
                   first.memory ? tl_ir_narrow(l, first.memory, 0, (int64_t)i, 1) : NULL};
        sweeps[i % ways] =
            sweep(l, n->detail, x, (tl_views){weights.at + i * each, each}, i % ways, &s);
        hidden.at[i] = s.hidden;
        memory.at[i] = s.memory;
        if (i % ways == ways - 1)
            x = ways == 1 ? sweeps[0] : tl_ir_concatenate(l, (tl_views){sweeps, ways}, 2);
    }
    tl_view results[] = {tl_ir_transpose(l, x, 0, time), tl_ir_concatenate(l, hidden, 0),
                         first.memory ? tl_ir_concatenate(l, memory, 0) : NULL};
    return tl_value_list(l, (tl_views){results, first.memory ? 3 : 2});
}
