#include "runners/init/init.h"
#include "runners/cli/commands.h"

static int init(const tl_options *options) {
    tl_error err;
    return tl_init(options->workflow, &err) ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_init = {
    .name = "init",
    .usage = "",
    .summary = "writes a bench.yaml for the benchmarks of the repository here",
    .details =
        "It finds those of CMake (Google Benchmark, Catch2), Cargo (criterion, libtest), Go,\n"
        "pytest-benchmark and asv. It builds nothing and overwrites nothing.\n\n"
        "Examples:\n"
        "  trueline init\n"
        "  trueline init --workflow\n",
    .run = init};
