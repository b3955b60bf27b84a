// A program whose time goes where its first argument says, for as many milliseconds as its second.
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile unsigned long sink;

static double cpu_milliseconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

#define SPIN(milliseconds)                                                                         \
    for (const double end = cpu_milliseconds() + (milliseconds); cpu_milliseconds() < end;)        \
        for (int i = 0; i < 500000; i++) sink = sink + 1

namespace shop {
template <typename T> struct Basket {
    KEPT void weigh(T milliseconds) { SPIN(milliseconds); }
};
} // namespace shop

KEPT void steady() { SPIN(3); }

static inline __attribute__((always_inline)) void folded_in(int milliseconds) {
    SPIN(milliseconds);
}

KEPT void nap(int milliseconds) {
    usleep(1000 * milliseconds);
    sink = 0;
}

static std::mutex door;

KEPT void enter() {
    const std::lock_guard<std::mutex> held(door);
    sink = 0;
}

static void hold_door(int milliseconds) {
    door.lock();
    std::thread visitor(enter);
    shop::Basket<int>().weigh(milliseconds);
    door.unlock();
    visitor.join();
}

static void in_child(int milliseconds) {
    if (fork() == 0) {
        shop::Basket<int>().weigh(milliseconds);
        _exit(0);
    }
    wait(nullptr);
}

int main(int, char **argv) {
    const char *where = argv[1];
    const int milliseconds = atoi(argv[2]);
    steady();
    if (!strcmp(where, "thread"))
        std::thread([=] { shop::Basket<int>().weigh(milliseconds); }).join();
    if (!strcmp(where, "child")) in_child(milliseconds);
    if (!strcmp(where, "inlined")) folded_in(milliseconds);
    if (!strcmp(where, "sleep")) nap(milliseconds);
    if (!strcmp(where, "lock")) hold_door(milliseconds);
    return 0;
}
