/* Inputs are small integers, so every sum is exact in every dtype. They change with each call, and
 * nothing else keeps the ranks in step, so a missing meeting shows as a wrong value. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/team/tests/rig.h"

enum { LONGEST = 30000, CALLS = 60, TIMEOUT = 300 };
enum { ONE_SHOT, TWO_SHOT, REDUCE_SCATTER, ALL_GATHER, ALL_TO_ALL, BROADCAST, OPS };

static const char *const ops[] = {"all_reduce", "all_reduce", "reduce_scatter",
                                  "all_gather", "all_to_all", "broadcast"};

static double value(int call, int rank, int64_t i) {
    return (double)((i * 7 + rank * (i % 5 + 1) + call * 3) % 13) - 6;
}

static double expected(const player *p, int call, int64_t length, int64_t i) {
    const int op = call % OPS;
    const int64_t share = length / p->ranks;
    if (op == ALL_GATHER) return value(call, (int)(i / length), i % length);
    if (op == ALL_TO_ALL) return value(call, (int)(i / share), p->rank * share + i % share);
    if (op == BROADCAST) return value(call, p->ranks - 1, i);
    double sum = 0;
    for (int rank = 0; rank < p->ranks; rank++)
        sum += value(call, rank, op == REDUCE_SCATTER ? p->rank * share + i : i);
    return sum;
}

static tl_tensor view(tl_tensor whole, tl_dtype dtype, int64_t skipped, int64_t length) {
    whole.dtype = dtype;
    whole.offset += skipped * (int64_t)tl_dtype_size(dtype);
    whole.shape[0] = length;
    return whole;
}

static tl_tensor on_host(player *p, tl_tensor like) {
    CHECK(p, tl_tensor_allocate(&like, NULL, &p->err));
    return like;
}

static void check_call(player *p, int call, tl_tensor x, tl_tensor y) {
    const int op = call % OPS;
    tl_tensor in = on_host(p, x), out = on_host(p, y);
    for (int64_t i = 0; i < x.shape[0]; i++)
        tl_element_write(x.dtype, tl_element_address(&in, i), value(call, p->rank, i));
    CHECK(p, tl_stream_copy(p->stream, &x, &in, &p->err));
    CHECK(p, rig_collective(p, ops[op],
                            op == ONE_SHOT   ? "one_shot"
                            : op == TWO_SHOT ? "two_shot"
                                             : "auto",
                            &y, &x));
    CHECK(p, tl_stream_copy(p->stream, &out, &y, &p->err));
    for (int64_t i = 0; i < y.shape[0]; i++)
        CHECK(p, tl_element_read(y.dtype, tl_element_address(&out, i)) ==
                     expected(p, call, x.shape[0], i));
    tl_tensor_free(&in);
    tl_tensor_free(&out);
}

static void make_random_calls(player *p) {
    const tl_tensor x = rig_symmetric(p, TL_F64, LONGEST + 2);
    const tl_tensor y = rig_symmetric(p, TL_F64, (int64_t)LONGEST * p->ranks + 2);
    tl_random random = {(uint64_t)p->ranks};
    for (int call = 0; call < CALLS; call++) {
        const int op = call % OPS;
        const tl_dtype dtype = (tl_dtype[]){TL_F32, TL_F64, TL_BF16, TL_F16}[call / OPS % 4];
        int64_t length = (int64_t)tl_random_below(&random, call % 5 ? 300 : LONGEST);
        if (op == REDUCE_SCATTER || op == ALL_TO_ALL) length -= length % p->ranks;
        const int64_t out = op == REDUCE_SCATTER ? length / p->ranks
                            : op == ALL_GATHER   ? length * p->ranks
                                                 : length;
        check_call(p, call, view(x, dtype, call % 7 == 0, length),
                   view(y, dtype, call % 11 == 0, out));
    }
}

static void put_and_get(player *p) {
    const int next = (p->rank + 1) % p->ranks, last = (p->rank + p->ranks - 1) % p->ranks;
    const tl_tensor box = rig_symmetric(p, TL_I32, 1), spare = rig_symmetric(p, TL_I32, 1);
    tl_tensor host = on_host(p, box);
    int32_t *number = host.data;
    for (int turn = 1; turn <= 20; turn++) {
        *number = 100 * turn + p->rank;
        CHECK(p, tl_team_put(p->team, p->stream, next, &box, &host, &p->err));
        CHECK(p, tl_team_signal(p->team, p->stream, next, 3, 2, &p->err));
        CHECK(p, tl_team_wait(p->team, 3, 2 * (uint64_t)turn, &p->err));
        CHECK(p, tl_stream_copy(p->stream, &host, &box, &p->err) && *number == 100 * turn + last);
        CHECK(p, tl_team_get(p->team, p->stream, next, &box, &spare, &p->err));
        CHECK(p, tl_team_get(p->team, p->stream, p->rank, &spare, &host, &p->err));
        CHECK(p, *number == 100 * turn + p->rank);
        CHECK(p, tl_team_barrier(p->team, p->stream, &p->err));
    }
    tl_tensor_free(&host);
}

/* In f32, the 1 is lost unless it is added last, as a rank that began with itself would. */
static void sum_in_rank_order(player *p) {
    tl_tensor x = rig_symmetric(p, TL_F32, 1001), y = rig_symmetric(p, TL_F32, 1001);
    tl_tensor host = on_host(p, x);
    float *values = host.data;
    for (int way = 0; way < 3; way++) {
        tl_tensor *out = way == 2 ? &x : &y;
        for (int i = 0; i < 1001; i++) values[i] = (float[]){0x1p30f, 1, -0x1p30f}[p->rank];
        CHECK(p, tl_stream_copy(p->stream, &x, &host, &p->err));
        CHECK(p, rig_collective(p, "all_reduce",
                                ((const char *[]){"one_shot", "two_shot", "auto"})[way], out, &x));
        CHECK(p, tl_stream_copy(p->stream, &host, out, &p->err));
        for (int i = 0; i < 1001; i++) CHECK(p, values[i] == 0);
    }
    tl_tensor_free(&host);
}

static void pass_the_cache(player *p) {
    enum { LENGTH = (2 << 20) + 67 };
    const tl_tensor x = rig_symmetric(p, TL_F32, LENGTH), y = rig_symmetric(p, TL_F32, LENGTH);
    check_call(p, TWO_SHOT, x, y);
    check_call(p, BROADCAST, x, y);
}

ParameterizedTestParameters(team, works) { return device_rig_list("reference " CPU_LEVELS, false); }

ParameterizedTest(device_rig *rig, team, works) {
    close(rig_play(rig->name, 2, TIMEOUT, make_random_calls));
    close(rig_play(rig->name, 3, TIMEOUT, put_and_get));
    if (strcmp(rig->name, "reference") != 0)
        close(rig_play(rig->name, 3, TIMEOUT, sum_in_rank_order));
}

Test(on_host, any_number_of_ranks_works_on_few_cores) {
    for (int ranks = 1; ranks <= 9; ranks += 4)
        close(rig_play("cpu", ranks, TIMEOUT, make_random_calls));
}

Test(on_host, large_outputs_are_right) { close(rig_play("cpu", 2, TIMEOUT, pass_the_cache)); }
