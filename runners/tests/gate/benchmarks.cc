// Benchmarks for the tests of the google-benchmark workload. Their times are made up, so that the
// tests do not depend on the machine's.
#include <benchmark/benchmark.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>

static void spend(benchmark::State &state, double seconds) {
    for (auto _ : state) state.SetIterationTime(seconds);
    state.counters["peak_bytes"] = 7;
    state.counters["undefined"] = strtod("nan", nullptr);
    state.SetComplexityN(1);
}

static benchmark::internal::Benchmark *add(const char *name, double seconds) {
    return benchmark::RegisterBenchmark(name, spend, seconds)->UseManualTime();
}

int main(int argc, char **argv) {
    puts("a banner");
    benchmark::Initialize(&argc, argv);
    const char *slowdown = getenv("SLOWDOWN");
    add("sort", 1e-3 * (slowdown ? atof(slowdown) : 1));
    add("sort.", 2e-3)->Unit(benchmark::kMillisecond);
    add("sorts", 3e-3)->Unit(benchmark::kMicrosecond);
    add("f<a*, (b|c)[2]>{1}+?^$\\", 4)->Unit(benchmark::kSecond);
    add("aggregates", 5e-3)->Repetitions(3)->ReportAggregatesOnly();
    add("complexity", 6e-3)->Arg(8)->Complexity(benchmark::oN);
    if (getenv("MANY"))
        for (int i = 0; i < 40; i++)
            add(("many." + std::to_string(i)).c_str(),
                1e-3 * (i == 17 && slowdown ? atof(slowdown) : 1));
    add("twice", 1e-3);
    add("twice", 2e-3);
    benchmark::RegisterBenchmark("error", [](benchmark::State &s) { s.SkipWithError("no disk"); });
    benchmark::RegisterBenchmark("crash", [](benchmark::State &) { raise(SIGSEGV); });
    benchmark::RegisterBenchmark("clock", [](benchmark::State &state) {
        for (auto _ : state) benchmark::DoNotOptimize(getenv("HOME"));
    });
    return benchmark::RunSpecifiedBenchmarks() == 0;
}
