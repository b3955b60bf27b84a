#include "runners/sampler/python.h"
#include "runners/sampler/recording.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

enum { OLDEST = 8, FIRST_SELF_DESCRIBING = 13, LONGEST_TEXT = 1024, MOST_THREADS = 4096 };
enum { OWNED_BY_INTERPRETER = 3 }; /* From this owner on, a frame is no function's. */
enum { TAG_BITS = 3 }; /* Since 3.14 they may be set in a frame's pointer to its code. */

/* The members that we read. */
typedef enum member {
    INTERPRETER, /* _PyRuntimeState: the newest interpreter. */
    THREADS,     /* PyInterpreterState: the newest thread. */
    NEXT_THREAD, /* PyThreadState. */
    THREAD_ID,   /* The kernel's id, which Python has kept since 3.11. */
    FRAME,       /* The innermost frame or, in 3.11 and 3.12, a record that points to it. */
    CALLER,      /* A frame. */
    CODE,
    OWNER,
    FILE_NAME, /* PyCodeObject. */
    NAME,
    FIRST_LINE,
    TEXT_STATE, /* PyASCIIObject. */
    TEXT_LENGTH,
    TEXT_SIZE, /* Of that whole struct. */
    MEMBERS
} member;

/* The members' offsets on a 64-bit machine, by offsetof with each release's headers; 0 for
 * THREAD_ID or OWNER means that there is none. From 3.13 on, _PyRuntime begins with a table of
 * offsets, and a row says where in that table each one stands. */
static const uint16_t OFFSETS[][MEMBERS] = {
    {32, 8, 8, 0, 24, 24, 32, 0, 104, 112, 40, 32, 16, 48},               /* 3.8 */
    {32, 8, 8, 0, 24, 24, 32, 0, 104, 112, 40, 32, 16, 48},               /* 3.9 */
    {32, 8, 8, 0, 24, 24, 32, 0, 104, 112, 40, 32, 16, 48},               /* 3.10 */
    {40, 16, 8, 160, 56, 48, 32, 69, 112, 128, 72, 32, 16, 48},           /* 3.11 */
    {40, 72, 8, 144, 56, 8, 0, 70, 112, 128, 68, 32, 16, 40},             /* 3.12 */
    {40, 72, 168, 200, 184, 232, 240, 264, 280, 296, 312, 544, 552, 560}, /* 3.13 */
    {40, 72, 192, 224, 208, 256, 264, 288, 320, 336, 352, 624, 632, 640}, /* 3.14 */
    {40, 72, 192, 248, 208, 320, 328, 352, 384, 400, 416, 720, 728, 736}, /* 3.15 */
};
enum { NEWEST = OLDEST + sizeof OFFSETS / sizeof *OFFSETS - 1, LARGEST_RECORD = 768 };

typedef struct reader {
    pid_t thread;
    int minor;
    uint64_t offsets[MEMBERS];
} reader;

/* The first bytes of a struct in the program's memory. */
typedef struct record {
    unsigned char bytes[LARGEST_RECORD];
} record;

/* The address of a code object would not do as a key, since a later one often takes its place. */
typedef struct function {
    uint64_t process, name, file, line;
    size_t number;
} function;

void tl_python_find(tl_python *python, Dwfl_Module *module, const char *path) {
    static const char versioned[] = "python3.";
    const char *name = strstr(basename(path), "python");
    if (!name || strstr(path, ".cpython-")) return;
    if (strncmp(name, versioned, strlen(versioned)) == 0)
        python->minor = (int)strtol(name + strlen(versioned), NULL, 10);
    const int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!found || symbol.st_shndx == SHN_UNDEF) continue;
        if (strcmp(found, "_PyRuntime") == 0) python->runtime = address;
        if (strcmp(found, "Py_Version") == 0) python->version = address;
    }
}

/* What cannot be read is zeros, which ends every walk. */
static void read_bytes(const reader *r, uint64_t address, void *into, size_t size) {
    memset(into, 0, size);
    if (!address) return;
    const struct iovec here = {into, size}, there = {(void *)address, size};
    (void)!process_vm_readv(r->thread, &here, 1, &there, 1, 0);
}

static uint64_t read_word(const reader *r, uint64_t address) {
    uint64_t word;
    read_bytes(r, address, &word, sizeof word);
    return word;
}

static uint64_t read_member(const reader *r, uint64_t address, member m) {
    return address ? read_word(r, address + r->offsets[m]) : 0;
}

static uint64_t word_at(const record *from, uint64_t offset) {
    uint64_t word = 0;
    if (offset <= sizeof *from - sizeof word) memcpy(&word, from->bytes + offset, sizeof word);
    return word;
}

static bool open_reader(const tl_python *python, pid_t thread, reader *r) {
    static bool has_complained;
    *r = (reader){.thread = thread, .minor = python->minor};
    if (python->version) r->minor = (uint8_t)(read_word(r, python->version) >> 16);
    if (r->minor < OLDEST || r->minor > NEWEST) {
        /* A library that is still being mapped has no version yet. */
        if (has_complained || (python->version && !r->minor)) return false;
        has_complained = true;
        fprintf(tl_recording, "%c Python's functions can be named only in CPython 3.%d to 3.%d\n",
                TL_LINE_NOTE, OLDEST, NEWEST);
        return false;
    }
    record table;
    const bool describes_itself = r->minor >= FIRST_SELF_DESCRIBING;
    if (describes_itself) read_bytes(r, python->runtime, &table, sizeof table);
    for (int m = 0; m < MEMBERS; m++) {
        const uint64_t listed = OFFSETS[r->minor - OLDEST][m];
        r->offsets[m] = describes_itself ? word_at(&table, listed) : listed;
    }
    return true;
}

/* The main thread is the oldest, and so the last. */
static uint64_t find_thread(const reader *r, uint64_t runtime, bool is_main) {
    uint64_t state = read_member(r, read_member(r, runtime, INTERPRETER), THREADS);
    for (int count = 0; state && count < MOST_THREADS; count++) {
        const uint64_t next = read_member(r, state, NEXT_THREAD);
        const bool is_it = r->offsets[THREAD_ID]
                               ? read_member(r, state, THREAD_ID) == (uint64_t)r->thread
                               : is_main && !next;
        if (is_it) return state;
        state = next;
    }
    return 0;
}

static uint64_t find_innermost_frame(const reader *r, uint64_t state) {
    const uint64_t frame = read_member(r, state, FRAME);
    if (frame && r->minor == 11) return read_word(r, frame + sizeof frame);
    return r->minor == 12 ? read_word(r, frame) : frame;
}

static void write_character(uint32_t code) {
    enum { PLANE = 0x10000, HIGH = 0xd800, LOW = 0xdc00, HALF_BITS = 10 };
    if (code >= PLANE)
        fprintf(tl_recording, "\\u%04x\\u%04x",
                HIGH + ((code - PLANE) >> HALF_BITS) % (1 << HALF_BITS),
                LOW + code % (1 << HALF_BITS));
    else if (code < ' ' || code > '~' || code == '"' || code == '\\')
        fprintf(tl_recording, "\\u%04x", code);
    else
        fputc((int)code, tl_recording);
}

/* Writes a str as JSON. Its state has three bits for the bytes of a character, then one that we
 * skip, then one for ASCII. Without the GIL its header is larger, and they begin a byte later. */
static void write_text(const reader *r, uint64_t text) {
    const uint64_t header = r->offsets[TEXT_SIZE];
    const uint64_t state = read_member(r, text, TEXT_STATE) >> (header > 48 ? 8 : 2);
    const size_t width = state & 7;
    const uint64_t longer_header = header + (r->minor < 12 ? 24 : 16);
    uint64_t length = read_member(r, text, TEXT_LENGTH);
    if (length > LONGEST_TEXT || width > sizeof(uint32_t)) length = 0;
    unsigned char bytes[LONGEST_TEXT * sizeof(uint32_t)];
    read_bytes(r, text + (state & 16 ? header : longer_header), bytes, length * width);
    fputc('"', tl_recording);
    for (size_t i = 0; i < length; i++) {
        uint32_t code = 0;
        memcpy(&code, bytes + i * width, width);
        write_character(code);
    }
    fputc('"', tl_recording);
}

static int compare_functions(const void *a, const void *b) {
    return memcmp(a, b, offsetof(function, number));
}

/* Records the function if it is new. */
static size_t number_of(const reader *r, pid_t process, uint64_t code) {
    static void *known;
    static size_t count;
    record object;
    read_bytes(r, code, &object, sizeof object);
    const function wanted = {(uint64_t)process, word_at(&object, r->offsets[NAME]),
                             word_at(&object, r->offsets[FILE_NAME]),
                             (uint32_t)word_at(&object, r->offsets[FIRST_LINE]), count};
    function **found = tfind(&wanted, &known, compare_functions);
    if (found) return (*found)->number;
    function *added = tl_must_have(malloc(sizeof *added));
    *added = wanted;
    tl_must_have(tsearch(added, &known, compare_functions));
    fprintf(tl_recording, "%c [", TL_LINE_PYTHON);
    write_text(r, wanted.name);
    fputc(',', tl_recording);
    write_text(r, wanted.file);
    fprintf(tl_recording, ",%d]\n", (int)wanted.line);
    return count++;
}

void tl_python_frames(const tl_python *python, pid_t process, pid_t thread, FILE *out) {
    reader r;
    if (!open_reader(python, thread, &r)) return;
    uint64_t frame = find_innermost_frame(&r, find_thread(&r, python->runtime, thread == process));
    for (int depth = 0; frame && depth < TL_MOST_FRAMES; depth++) {
        record object;
        read_bytes(&r, frame, &object, sizeof object);
        const uint64_t code = word_at(&object, r.offsets[CODE]) & ~(uint64_t)TAG_BITS;
        const uint8_t owner = r.offsets[OWNER] ? (uint8_t)word_at(&object, r.offsets[OWNER]) : 0;
        if (code && owner < OWNED_BY_INTERPRETER)
            fprintf(out, " p%zu", number_of(&r, process, code));
        frame = word_at(&object, r.offsets[CALLER]);
    }
}
