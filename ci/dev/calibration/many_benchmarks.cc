// 240 Google Benchmarks of six kinds, from a fraction of a microsecond to a few hundred. The one
// whose number a file `slowed` in the working directory holds does a fifth more work.
#include <algorithm>
#include <benchmark/benchmark.h>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using Numbers = std::vector<unsigned>;

static double add(const Numbers &numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

static double roots(const Numbers &numbers) {
    double total = 0;
    for (unsigned number : numbers) total += std::sqrt(number);
    return total;
}

static double hash(const Numbers &numbers) {
    unsigned state = 1;
    for (unsigned number : numbers) state = (state ^ number) * 16777619;
    return state;
}

static double sort(const Numbers &numbers) {
    Numbers copy = numbers;
    std::sort(copy.begin(), copy.end());
    return copy[0];
}

static double insert(const Numbers &numbers) {
    std::map<unsigned, unsigned> counts;
    for (unsigned number : numbers) counts[number]++;
    return counts.size();
}

static double print(const Numbers &numbers) {
    std::string text;
    for (unsigned number : numbers) text += std::to_string(number);
    return text.size();
}

static void repeat(benchmark::State &state, double (*work)(const Numbers &), int size, int times) {
    Numbers numbers(size);
    std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
    for (auto _ : state)
        for (int i = 0; i < times; i++) benchmark::DoNotOptimize(work(numbers));
    state.SetItemsProcessed(state.iterations() * size);
}

int main(int argc, char **argv) {
    const std::pair<std::string, double (*)(const Numbers &)> kinds[] = {
        {"add", add},   {"roots", roots},   {"hash", hash},
        {"sort", sort}, {"insert", insert}, {"print", print}};
    int slowed = -1;
    std::ifstream("slowed") >> slowed;
    for (int i = 0; i < 240; i++) {
        const auto &kind = kinds[i % 6];
        const std::string name = kind.first + "/" + std::to_string(i);
        benchmark::RegisterBenchmark(name.c_str(), repeat, kind.second, 64 + 24 * (i / 6),
                                     i == slowed ? 6 : 5);
    }
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
