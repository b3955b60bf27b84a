/* Criterion runs each test by executing its own program again, which under qemu-user would need the
 * kernel's binfmt_misc. Preloaded into the emulated program, this executes the emulator instead. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_WORDS = 64 };

/* The emulator is a program of the host, which could not load this library. */
__attribute__((constructor)) static void hide_from_emulator(void) { unsetenv("LD_PRELOAD"); }

int execve(const char *path, char *const argv[], char *const envp[]) {
    const char *emulator = getenv("TRUELINE_QEMU");
    const char *words[MOST_WORDS] = {emulator, "-0", argv[0], path};
    for (int from = 1, to = 4; argv[from] && to < MOST_WORDS - 1; from++) words[to++] = argv[from];
    return (int)syscall(SYS_execve, emulator, words, envp);
}
