#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#include <string>

static int fibonacci(volatile int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST_CASE("Fibonacci, recursive", "[maths]") {
    BENCHMARK("10") { return fibonacci(10); };
    BENCHMARK("a name <so long> that the console has to wrap it") { return fibonacci(15); };
}

TEST_CASE("Strings", "[text]") {
    SECTION("short") {
        BENCHMARK("fill") { return std::string(64, 'x'); };
    }
    SECTION("long") {
        BENCHMARK("fill") { return std::string(4096, 'x'); };
    }
}
