#include "runners/profile/answer.h"
#include "results/base/array.h"
#include "results/records/profile.h"
#include "results/secrets/secrets.h"
#include "runners/profile/renamed.h"
#include "runners/profile/source.h"

/* A function is named only if it grew by these shares of base's whole time and of the greatest
 * growth. A call below the third share of the whole is drawn as part of its caller. */
static const double LEAST_GROWTH = 0.005, LEAST_OF_GREATEST = 0.05, LEAST_CALL = 0.001;

/* The answer is clear once the named functions hold this share of the growth, or no other can have
 * grown by more than a small part of it. A side alone is known once every function's share is known
 * to within the last. */
static const double MOST_OF_GROWTH = 0.7, SMALL_PART = 0.25, PRECISION_ALONE = 0.03;

/* While nothing is named, the growth is taken to be at most this share of the whole. */
static const double MOST_HIDDEN = 0.1;

enum { MOST_FUNCTIONS = 20, MOST_CALLERS = 8, FEWEST_PAIRS = 2 };

static bool is_alone(const tl_profile_request *request) { return !request->sides[TL_BASE].side; }

static double mean_of(const tl_call_tree *tree, double sum) { return sum / (double)tree->pairs; }

static double least_growth(const tl_profile_request *request, const tl_call_tree *tree) {
    return LEAST_GROWTH * mean_of(tree, tree->whole[is_alone(request) ? TL_HEAD : TL_BASE]);
}

/* Returns 1 if the time grew by more than noise, -1 if it shrank so, and else 0. */
static int direction_of(const tl_own_time *time, double least) {
    const tl_interval *growth = &time->interval;
    if (growth->low > 0 && growth->median >= least) return 1;
    return growth->high < 0 && growth->median <= -least ? -1 : 0;
}

/* Returns the time by which the function is judged. */
static const tl_own_time *time_of(const tl_function *function) {
    return function->grown_part ? &function->grown_part->time : &function->time;
}

/* Time that only moved from one caller to another, as by a rename, did not grow. */
static const tl_part *find_grown_part(const tl_function *function, double least) {
    if (direction_of(&function->time, least)) return NULL;
    const tl_part *greatest = NULL;
    for (const tl_part *part = function->parts; part; part = part->next) {
        const int direction = direction_of(&part->time, least);
        if (direction < 0) return NULL;
        const bool is_greater =
            !greatest || part->time.interval.median > greatest->time.interval.median;
        if (direction > 0 && part->caller && is_greater) greatest = part;
    }
    const bool shows_in_whole =
        greatest && function->time.interval.median > greatest->time.interval.median / 2;
    return shows_in_whole ? greatest : NULL;
}

/* A function with one caller is one test. */
static size_t count_tests(const tl_call_tree *tree, double least) {
    size_t count = 0;
    for (size_t i = 0; i < tree->functions.count; i++) {
        const tl_function *function = tl_map_at(&tree->functions, i);
        if (mean_of(tree, function->time.growth.head) < least || function->is_wait) continue;
        count++;
        if (!function->parts || !function->parts->next) continue;
        for (const tl_part *part = function->parts; part; part = part->next)
            count += mean_of(tree, part->time.growth.head) >= least;
    }
    return count;
}

static void set_intervals(const tl_profile_request *request, tl_call_tree *tree, double least) {
    const double reach = tl_growth_reach(tree->pairs, count_tests(tree, least));
    for (size_t i = 0; i < tree->functions.count; i++) {
        tl_function *function = tl_map_at(&tree->functions, i);
        function->time.interval = tl_growth_interval(&function->time.growth, tree->pairs, reach);
        for (tl_part *part = function->parts; part; part = part->next)
            part->time.interval = tl_growth_interval(&part->time.growth, tree->pairs, reach);
        if (!is_alone(request)) function->grown_part = find_grown_part(function, least);
    }
    tl_discount_renamed(tree);
}

bool tl_answer_look(const tl_profile_request *request, tl_call_tree *tree) {
    const double least = least_growth(request, tree);
    set_intervals(request, tree, least);
    tl_interval greatest = {0};
    double named = 0, hidden = 0, widest = 0;
    for (size_t i = 0; i < tree->functions.count; i++) {
        const tl_function *function = tl_map_at(&tree->functions, i);
        const tl_interval *growth = &time_of(function)->interval;
        widest = fmax(widest, growth->high - growth->median);
        if (direction_of(time_of(function), least) <= 0) {
            hidden = fmax(hidden, growth->high);
            continue;
        }
        named += growth->median;
        if (growth->median > greatest.median) greatest = *growth;
    }
    const double base = mean_of(tree, tree->whole[TL_BASE]),
                 head = mean_of(tree, tree->whole[TL_HEAD]);
    if (tree->pairs < FEWEST_PAIRS || !(head > 0)) return false;
    if (is_alone(request)) return widest <= PRECISION_ALONE * head;
    const double growth = request->known_growth > 0 ? request->known_growth * base : head - base;
    /* A gate may have overrated the growth, which must not end the search. */
    if (!named) return hidden < fmax(SMALL_PART * fmin(growth, MOST_HIDDEN * base), least);
    return greatest.low > greatest.median / 2 && hidden < greatest.low &&
           (named >= MOST_OF_GROWTH * growth || hidden < SMALL_PART * greatest.median);
}

/* A place where a function has own time, and how far up its callers have been followed. */
typedef struct lead {
    const tl_call *call;
    double growth;
} lead;

static int by_function(const void *left, const void *right) {
    const lead *a = left, *b = right;
    return strcmp(a->call->function->name, b->call->function->name);
}

/* Keeps the leads that stand at the function through which the most growth came. */
static size_t keep_strongest(lead *leads, size_t count) {
    qsort(leads, count, sizeof *leads, by_function);
    size_t best = 0, best_count = 0;
    double most = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        for (; end < count && leads[end].call->function == leads[first].call->function; end++)
            sum += leads[end].growth;
        if (sum <= most) continue;
        most = sum;
        best = first;
        best_count = end - first;
    }
    memmove(leads, leads + best, best_count * sizeof *leads);
    return best_count;
}

static size_t step_outward(lead *leads, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (leads[i].call->caller->function)
            leads[kept++] = (lead){leads[i].call->caller, leads[i].growth};
    return keep_strongest(leads, kept);
}

static double growth_of(const tl_call *call) { return call->own[TL_HEAD] - call->own[TL_BASE]; }

/* Says whether the call's own time is within the time by which the function is judged. */
static bool counts_for(const tl_call *call, const tl_function *function) {
    const tl_call *owner = tl_call_owner(call);
    return owner->function == function &&
           (!function->grown_part || owner->part == function->grown_part);
}

static json_object *list_callers(const tl_profile_request *request, const tl_call_tree *tree,
                                 const tl_function *function, lead *leads) {
    size_t count = 0;
    for (size_t i = 0; i < tree->call_count; i++)
        if (counts_for(tree->calls[i], function))
            leads[count++] = (lead){tl_call_owner(tree->calls[i]), growth_of(tree->calls[i])};
    json_object *callers = json_object_new_array();
    for (count = step_outward(leads, count); count && tl_json_length(callers) < MOST_CALLERS;
         count = step_outward(leads, count)) {
        json_object *caller = json_object_new_object();
        tl_describe_function(request, &leads->call->function->frame, caller);
        json_object_array_add(callers, caller);
    }
    return callers;
}

/* Returns the function in which it waits, if that is most of its growth; or NULL. */
static const char *find_wait(const tl_call_tree *tree, const tl_function *function, lead *leads) {
    size_t count = 0;
    double growth = 0;
    for (size_t i = 0; i < tree->call_count; i++) {
        const tl_call *call = tree->calls[i];
        if (!call->function->is_wait || !counts_for(call, function)) continue;
        leads[count++] = (lead){call, growth_of(call)};
        growth += growth_of(call);
    }
    const bool is_most = mean_of(tree, growth) > time_of(function)->interval.median / 2;
    return is_most && keep_strongest(leads, count) ? leads->call->function->frame.name : NULL;
}

static json_object *describe(const tl_profile_request *request, const tl_call_tree *tree,
                             const tl_function *function, lead *leads) {
    json_object *entry = json_object_new_object();
    const char *waits_in = find_wait(tree, function, leads);
    tl_describe_function(request, &function->frame, entry);
    tl_json_set_real(entry, "base_seconds",
                     is_alone(request) ? NAN : mean_of(tree, time_of(function)->growth.base));
    tl_json_set_real(entry, "head_seconds", mean_of(tree, time_of(function)->growth.head));
    tl_json_set_real(entry, "low", fmax(time_of(function)->interval.low, 0));
    tl_json_set_real(entry, "high", time_of(function)->interval.high);
    tl_json_set_real(entry, "share", time_of(function)->growth.head / tree->whole[TL_HEAD]);
    if (function->grown_part)
        tl_json_set_text(entry, "only_from", function->grown_part->caller->frame.name);
    if (waits_in) tl_json_set_text(entry, "waits_in", waits_in);
    json_object_object_add(entry, "callers", list_callers(request, tree, function, leads));
    return entry;
}

static int by_growth(const void *left, const void *right) {
    const tl_function *a = *(tl_function *const *)left, *b = *(tl_function *const *)right;
    const int order = TL_ORDER(time_of(b)->interval.median, time_of(a)->interval.median);
    return order ? order : strcmp(a->name, b->name);
}

/* Returns the least growth that is worth naming, or NaN if memory ran out. */
static double list_functions(const tl_profile_request *request, const tl_call_tree *tree,
                             json_object *profile, tl_error *err) {
    const size_t count = tree->functions.count;
    tl_function **sorted = tl_arena_array(tree->symbols.arena, count + 1, sizeof *sorted, err);
    lead *leads = tl_arena_array(tree->symbols.arena, tree->call_count + 1, sizeof *leads, err);
    if (!sorted || !leads) return NAN;
    for (size_t i = 0; i < count; i++) sorted[i] = tl_map_at(&tree->functions, i);
    qsort(sorted, count, sizeof *sorted, by_growth);
    double least = least_growth(request, tree);
    for (size_t i = 0; i < count && tl_json_length(profile) < MOST_FUNCTIONS; i++) {
        const double growth = time_of(sorted[i])->interval.median;
        const bool is_named =
            is_alone(request) ? growth > least : direction_of(time_of(sorted[i]), least) > 0;
        if (!is_named) continue;
        json_object_array_add(profile, describe(request, tree, sorted[i], leads));
        if (!is_alone(request)) least = fmax(least, LEAST_OF_GREATEST * growth);
    }
    return least;
}

static void add_up(const tl_call *call, double sums[TL_SIDES]) {
    for (int side = 0; side < TL_SIDES; side++) sums[side] += call->own[side];
    for (const tl_call *callee = call->first_callee; callee; callee = callee->next)
        add_up(callee, sums);
}

typedef struct drawing {
    const tl_call_tree *tree;
    bool is_alone;
    double least_growth;
    json_object *stacks;
} drawing;

static bool is_worth_drawing(const drawing *d, const tl_call *call) {
    double sums[TL_SIDES] = {0};
    add_up(call, sums);
    return sums[TL_BASE] > LEAST_CALL * d->tree->whole[TL_BASE] ||
           sums[TL_HEAD] > LEAST_CALL * d->tree->whole[TL_HEAD];
}

static int direction_of_call(const drawing *d, const tl_call *call) {
    const tl_function *function = tl_call_owner(call)->function;
    if (d->is_alone || !counts_for(call, function)) return 0;
    return direction_of(time_of(function), d->least_growth);
}

static void draw_callees(const drawing *d, const tl_call *caller, int depth) {
    for (const tl_call *call = caller->first_callee; call; call = call->next) {
        if (!is_worth_drawing(d, call)) continue;
        double own[TL_SIDES] = {call->own[TL_BASE], call->own[TL_HEAD]};
        for (const tl_call *callee = call->first_callee; callee; callee = callee->next)
            if (!is_worth_drawing(d, callee)) add_up(callee, own);
        const tl_stack_node node = {.depth = depth,
                                    .name = call->function->name,
                                    .base_seconds =
                                        d->is_alone ? NAN : mean_of(d->tree, own[TL_BASE]),
                                    .head_seconds = mean_of(d->tree, own[TL_HEAD]),
                                    .direction = direction_of_call(d, call)};
        tl_stacks_add(d->stacks, &node);
        draw_callees(d, call, depth + 1);
    }
}

bool tl_answer_write(const tl_profile_request *request, const tl_call_tree *tree, tl_change *change,
                     tl_error *err) {
    const double least = list_functions(request, tree, change->profile, err);
    if (isnan(least)) return false;
    draw_callees(&(drawing){tree, is_alone(request), least, change->stacks}, &tree->root, 0);
    tl_mask_json(change->profile);
    tl_mask_json(change->stacks);
    return true;
}
