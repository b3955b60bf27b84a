/* Fails the first call of a session with a device, then the second, and so on to the last. */
#include "engine/backends/gpu/testing/tests/rig.h"

typedef struct session {
    rig rig;
    tl_event *start, *end;
} session;

static bool measure(session *s, const char *backend, tl_error *err) {
    rig *r = &s->rig;
    double seconds;
    if (!rig_open(r, backend, 1, 100, err) || !tl_event_create(r->device, &s->start, err) ||
        !tl_event_create(r->device, &s->end, err) || !tl_stream_flush_cache(r->stream, err) ||
        !tl_stream_hold(r->stream, err))
        return false;
    const bool queued = tl_event_record(s->start, r->stream, err) &&
                        tl_plan_launch(r->negate, r->stream, err) &&
                        tl_event_record(s->end, r->stream, err);
    tl_device_read_clocks(r->device, &(tl_clocks){0});
    return tl_stream_resume(r->stream, queued ? err : &(tl_error){0}) && queued &&
           tl_event_elapsed(s->start, s->end, &seconds, err) && rig_expect(r, -1, err);
}

/* Clocks are an extra, and giving something back has no way to fail. */
static bool may_go_unreported(const char *call) {
    return strncmp(call, "nvml", 4) == 0 || strncmp(call, "zes", 3) == 0 || strstr(call, "Destroy");
}

/* False once `skipped` is past the session's last call. */
static bool fail_one_call(const vendor *v, long skipped, bool lose_device) {
    session s = {0};
    tl_error why = {0};
    sim_fail_call(skipped, lose_device);
    const bool ok = measure(&s, v->name, &why);
    const char *failed = sim_failed_call();
    tl_event_destroy(s.start);
    tl_event_destroy(s.end);
    rig_close(&s.rig);

    cr_assert_eq(sim_live_objects(), 0, "a leak after call %ld failed", skipped);
    if (ok) {
        cr_assert(!failed || may_go_unreported(failed), "the failure of %s was lost", failed);
    } else {
        cr_assert(failed, "%s", why.cause);
        CONTAINS(why.cause, v->fault);
        if (!may_go_unreported(failed)) CONTAINS(why.cause, failed);
        cr_assert(why.code == TL_E_DEVICE || why.code == TL_E_ABSENT);
        cr_assert_str_not_empty(why.remedy);
    }
    return sim_failed_call();
}

static void fail_every_call(const vendor *v, bool lose_device) {
    fail_one_call(v, -1, false); /* Level Zero's loader would remember a failure at its start. */
    long calls = 0;
    while (fail_one_call(v, calls, lose_device)) calls++;
    cr_assert_gt(calls, 50);
}

VENDOR_TEST(faults, any_call_may_fail) { fail_every_call(v, false); }
VENDOR_TEST(faults, the_device_may_be_lost_at_any_call) { fail_every_call(v, true); }
