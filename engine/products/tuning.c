#include "engine/products/tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 16 << 20 };

bool tl_tuning_path(char path[TL_TUNING_PATH]) {
    const char *named = getenv(TL_TUNING_VARIABLE), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    int length = 0;
    if (named && *named)
        length = strcasecmp(named, "off") == 0 ? 0 : snprintf(path, TL_TUNING_PATH, "%s", named);
    else if (caches && *caches == '/')
        length = snprintf(path, TL_TUNING_PATH, "%s/trueline/tuning.tsv", caches);
    else if (home && *home)
        length = snprintf(path, TL_TUNING_PATH, "%s/.cache/trueline/tuning.tsv", home);
    return length > 0 && length < TL_TUNING_PATH;
}

/* Caches of version 1 end with this hash, 64-bit FNV-1a, and must keep opening. None of our
 * libraries has it. */
void tl_tuning_checksum_line(const char *lines, size_t length, char line[TL_TUNING_NAME]) {
    uint64_t hash = 0xCBF29CE484222325u;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)lines[i]) * 0x100000001B3u;
    snprintf(line, TL_TUNING_NAME, "checksum %016" PRIx64 "\n", hash);
}

static bool fail_damaged(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "run `trueline tune` to rebuild it",
                   "the tuning cache %s is damaged", path);
}

/* Leaves the lines alone in `text`. A copy that gained a byte order mark or CRLF is still good. */
static bool unwrap(char *text, size_t size, const char *path, tl_error *err) {
    static const char family[] = "trueline tuning ";
    const size_t heading = strlen(TL_TUNING_HEADING);
    size_t length = 0;
    for (size_t i = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; i < size; i++)
        if (text[i] != '\r') text[length++] = text[i];
    text[length] = '\0';
    char sum[TL_TUNING_NAME];
    tl_tuning_checksum_line("", 0, sum);
    if (strlen(text) != length || length < heading + strlen(sum) ||
        strncmp(text, family, strlen(family)) != 0)
        return fail_damaged(path, err);
    const size_t end = length - strlen(sum);
    const char *lines = strchr(text, '\n');
    if (!lines || ++lines > text + end) return fail_damaged(path, err);
    const size_t kept = (size_t)(text + end - lines);
    tl_tuning_checksum_line(lines, kept, sum);
    if (strcmp(text + end, sum) != 0) return fail_damaged(path, err);
    if (strtol(text + strlen(family), NULL, 10) > 1)
        return tl_fail(err, TL_E_VERSION, "upgrade, or name another file in " TL_TUNING_VARIABLE,
                       "a later release wrote the tuning cache %s", path);
    if (strncmp(text, TL_TUNING_HEADING, heading) != 0) return fail_damaged(path, err);
    memmove(text, lines, kept);
    text[kept] = '\0';
    return true;
}

static bool fail_to_read(const char *path, const char *why, tl_error *err) {
    return tl_fail(err, TL_E_IO, "name another file in " TL_TUNING_VARIABLE,
                   "cannot read the tuning cache %s: %s", path, why);
}

bool tl_tuning_read(const char *path, char **lines, tl_error *err) {
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT) return fail_to_read(path, strerror(errno), err);
        return (*lines = calloc(1, 1)) || tl_fail_memory(err);
    }
    if (!S_ISREG(status.st_mode)) return fail_to_read(path, "it is not a plain file", err);
    if (status.st_size > LARGEST_FILE) return fail_damaged(path, err);
    FILE *file = fopen(path, "rbe");
    if (!file) return fail_to_read(path, strerror(errno), err);
    char *text = calloc((size_t)status.st_size + 1, 1);
    const bool ok = (text || tl_fail_memory(err)) &&
                    unwrap(text, fread(text, 1, (size_t)status.st_size, file), path, err);
    fclose(file);
    if (ok)
        *lines = text;
    else
        free(text);
    return ok;
}

/* Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, ... */
static int64_t size_class(int64_t size) {
    int64_t power = 1;
    while (power < size) power *= 2;
    return power >= 4 && size <= power / 4 * 3 ? power / 4 * 3 : power;
}

void tl_tuning_key(const char *backend, const char *device, const char *isa, int threads,
                   const tl_op *linear, char key[TL_TUNING_KEY]) {
    const tl_product p = tl_product_of_op(linear);
    int length = *isa ? snprintf(key, TL_TUNING_KEY, "%.32s: %.127s, %.16s, threads=%d", backend,
                                 device, isa, threads)
                      : snprintf(key, TL_TUNING_KEY, "%.32s: %.127s", backend, device);
    for (int i = 0; i < length; i++)
        if ((uint8_t)key[i] < ' ') key[i] = ' ';
    const char *x = p.quantizes_a ? tl_mx_format_info(p.a_format)->name : tl_dtype_name(p.a.dtype);
    const bool names_x = strcmp(x, "f32") != 0;
    snprintf(key + length, (size_t)(TL_TUNING_KEY - length),
             "\t%s%s%s %s %s m<=%" PRId64 " n<=%" PRId64 " k<=%" PRId64 "\t", names_x ? x : "",
             names_x ? "*" : "", tl_product_weight_name(&p), p.is_mx || p.b.row == 1 ? "nk" : "kn",
             tl_attrs_text(linear->attrs, "precision"), size_class(p.m), size_class(p.n),
             size_class(p.k));
}

const char *tl_tuning_line(const char *lines, const char *key) {
    for (const char *at = strstr(lines, key); at; at = strstr(at + 1, key))
        if (at == lines || at[-1] == '\n') return at;
    return NULL;
}

static void look_up(const tl_call *call, const char *backend, tl_choice *choice) {
    const tl_device_info *info = tl_device_describe(call->device);
    char path[TL_TUNING_PATH], key[TL_TUNING_KEY], *lines;
    if (!tl_tuning_path(path) || !tl_tuning_read(path, &lines, &(tl_error){0})) return;
    tl_tuning_key(backend, info->name, tl_attrs_text(info->properties, "isa"), call->threads,
                  call->op, key);
    const char *line = tl_tuning_line(lines, key);
    if (line) {
        const char *name = line + strlen(key);
        snprintf(choice->name, sizeof choice->name, "%.*s", (int)strcspn(name, "\t\n"), name);
    }
    free(lines);
}

tl_choice tl_tuning_choice(const tl_call *call, const char *backend) {
    const char *asked = tl_attrs_text(call->op->attrs, "kernel");
    const bool is_auto = strcmp(asked, "auto") == 0;
    tl_choice choice = {.is_pinned = !is_auto && strcmp(asked, "default") != 0};
    if (choice.is_pinned) snprintf(choice.name, sizeof choice.name, "%s", asked);
    if (is_auto && strcmp(call->op->name, "linear") == 0) look_up(call, backend, &choice);
    return choice;
}
