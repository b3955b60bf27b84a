#include "runners/process/answer.h"
#include "runners/process/process.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *read_answer(int fd, tl_error *err) {
    const off_t size = lseek(fd, 0, SEEK_END);
    char *text = calloc((size_t)size + 2, 1);
    if (text && pread(fd, text, (size_t)size, 0) == size) {
        if (size > 0 && text[size - 1] == '\n') text[size - 1] = '\0';
        return text;
    }
    free(text);
    (void)tl_fail_memory(err);
    return NULL;
}

static bool run(const tl_question *question, int answer, tl_error *err) {
    tl_process process;
    if (!tl_process_start(
            &(tl_process_spec){.argv = question->argv, .env = {question->env}, .answer = answer},
            &process, err))
        return tl_fail(err, TL_E_INPUT, question->if_absent, "%s", err->cause);
    tl_process_wait(&process, -1, INFINITY);
    if (tl_process_end(&process, question->patience) && process.status == 0) return true;
    char complaint[700];
    tl_process_take_output(&process, complaint, sizeof complaint);
    return tl_fail(err, TL_E_INPUT, "", "%s: %s", question->name, complaint);
}

char *tl_process_answer(const tl_question *question, tl_error *err) {
    const int answer = memfd_create("answer", MFD_CLOEXEC);
    if (answer < 0) {
        tl_error_set(err, TL_E_IO, "raise the limit on open files", "cannot run %s: %s",
                     question->name, strerror(errno));
        return NULL;
    }
    char *text = run(question, answer, err) ? read_answer(answer, err) : NULL;
    close(answer);
    return text;
}
