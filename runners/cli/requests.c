#include "runners/cli/requests.h"
#include "runners/host/words.h"
#include "runners/process/paths.h"

tl_suite_request tl_options_suites(const tl_options *options) {
    static const char *const quick[] = {"quick", NULL};
    return (tl_suite_request){.names = options->operands.count ? options->operands.at : quick,
                              .set = options->set.at,
                              .threads = options->threads,
                              .build = options->build};
}

tl_selection tl_options_selection(const tl_options *options) {
    return (tl_selection){.backends = options->backends.at,
                          .filters = options->filters.at,
                          .rounds = options->rounds,
                          .sustain = options->sustain,
                          .seed = options->seed};
}

bool tl_options_side(const tl_options *options, const tl_words *own, tl_side_request *request,
                     tl_error *err) {
    const char *const *const lists[] = {options->set.at, own->at};
    *request = (tl_side_request){tl_options_suites(options), tl_options_selection(options)};
    request->suites.set = tl_join_words(lists, TL_COUNT(lists));
    return request->suites.set || tl_fail_memory(err);
}

bool tl_options_load_backends(const tl_options *options, tl_suites *suites, tl_error *err) {
    char plain[PATH_MAX];
    const char *name = options->suite ? options->suite : tl_path_shared("suites/quick.yaml", plain);
    const char *const names[] = {name, NULL};
    tl_suite_request request = tl_options_suites(options);
    request.names = names;
    request.skip_cases = true;
    return tl_suites_load(&request, suites, err);
}
