/* A flame graph, with callers above. For two sides it is a differential one. */
#include "reports/page/page.h"
#include "results/records/profile.h"

enum { DEEPEST = 200 };
static const double NARROWEST = 0.002; /* Of the whole width. */

/* A call with all that it calls. */
typedef struct subtree {
    size_t end; /* The node after its last. */
    double base, head;
    double width; /* Head's time, but base's where that is clearly more, so that it can be seen. */
    double moved; /* The change in the functions that moved by more than noise. */
} subtree;

typedef struct flame {
    FILE *out;
    const json_object *stacks;
    double width, most_moved;
} flame;

static double own_move(tl_stack_node node) {
    const double change = node.head_seconds - node.base_seconds;
    return change * node.direction > 0 ? change : 0;
}

static subtree measure(const json_object *stacks, size_t first) {
    const int depth = tl_stacks_at(stacks, first).depth;
    subtree sum = {.end = first};
    for (; sum.end < tl_json_length(stacks); sum.end++) {
        const tl_stack_node node = tl_stacks_at(stacks, sum.end);
        if (sum.end > first && node.depth <= depth) break;
        sum.base += node.base_seconds;
        sum.head += node.head_seconds;
        sum.width += fmax(own_move(node) < 0 ? node.base_seconds : node.head_seconds, 0);
        sum.moved += own_move(node);
    }
    return sum;
}

static tl_phrase format_times(double base, double head) {
    const tl_phrase after = head > 0 ? tl_format_time(head) : tl_phrase_of("none");
    if (!isfinite(base)) return after;
    return tl_phrase_of("%s to %s", base > 0 ? tl_format_time(base).text : "none", after.text);
}

/* A function that moved is coloured by how much, and its callers faintly. */
static void put_bar(const flame *f, tl_stack_node node, const subtree *all) {
    const double own = own_move(node), move = own ? own : all->moved;
    const double percent = own ? 30 + 45 * fabs(own) / f->most_moved : 12;
    fputs("<span", f->out);
    if (move)
        fprintf(f->out, " class=\"%s\" style=\"--tint:%.0f%%\"", move > 0 ? "grew" : "shrank",
                percent);
    tl_html(f->out, " title=\"%s&#10;in all: %s&#10;own: %s\">%s</span>", node.name,
            format_times(all->base, all->head).text,
            format_times(node.base_seconds, node.head_seconds).text, node.name);
}

/* Writes the calls from `first` to `end` side by side, as shares of their caller's width. */
static void put_calls(const flame *f, size_t first, size_t end, double width, int depth) {
    while (first < end && depth < DEEPEST) {
        const subtree all = measure(f->stacks, first);
        if (all.width > NARROWEST * f->width) {
            fprintf(f->out, "<div style=\"width:%.3f%%\">", 100 * all.width / width);
            put_bar(f, tl_stacks_at(f->stacks, first), &all);
            put_calls(f, first + 1, all.end, all.width, depth + 1);
            fputs("</div>", f->out);
        }
        first = all.end;
    }
}

void tl_page_put_flame_graph(FILE *out, const json_object *stacks) {
    const size_t count = tl_json_length(stacks);
    if (!count) return;
    flame f = {out, stacks, 0, 0};
    for (size_t i = 0; i < count; i++)
        f.most_moved = fmax(f.most_moved, fabs(own_move(tl_stacks_at(stacks, i))));
    for (size_t i = 0; i < count;) {
        const subtree all = measure(stacks, i);
        f.width += all.width;
        i = all.end;
    }
    const bool has_base = isfinite(tl_stacks_at(stacks, 0).base_seconds);
    fputs("<p class=\"dim\">Each bar is a function, below its caller and as wide as its time", out);
    fputs(has_base ? " on head. <span class=\"key grew\">Own time grew</span> <span class=\"key "
                     "shrank\">Own time shrank</span> Callers of those are tinted, and the rest "
                     "moved by no more than noise.</p>\n"
                   : ".</p>\n",
          out);
    fputs("<div class=\"flame\">", out);
    put_calls(&f, 0, count, f.width, 0);
    fputs("</div>\n", out);
}
