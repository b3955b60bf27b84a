/* A name's last word that is no mere qualifier is its subject, as in English: "cache miss ratio" is
 * about misses, and "accuracy loss" about a loss. */
#include "results/import/meaning.h"

#include "results/import/sheet/spellings.h"
#include <ctype.h>
#include <string.h>
#include <trueline/error.h>

/* Only a name's end is read. A byte of it takes four at most among the words. */
enum { MOST_NAME_BYTES = 96, MOST_WORDS_BYTES = 4 * MOST_NAME_BYTES + 1 };

/* These are lists of words for is_listed, in the singular. */
static const char QUALIFIERS[] =
    "rate ratio count number num total sum mean avg average median min max peak used usage "
    "pct percent percentage value final best top op iter iteration call";
static const char DENOMINATORS[] = "op iter iteration call byte item element request run token";
static const char GAINS[] =
    "accuracy acc precision recall f1 auc auroc bleu rouge iou miou psnr ssim snr ndcg mrr score "
    "hit coverage utilization utilisation efficiency occupancy ipc goodput reward success";
static const char FAULTS[] =
    "error err miss misprediction fault failure timeout retry retries leak loss drop stall "
    "collision mse rmse mae perplexity ppl wer cer residual fid brier";
static const char COSTS[] =
    "time latency latencies duration elapsed runtime walltime delay jitter overhead pause "
    "alloc allocation allocated malloc realloc instruction instr syscall copies cycle energy "
    "joule cost gas byte memory mem heap rss vram ram resident footprint";
/* A size or a length alone is as often a parameter. */
static const char SIZED[] = "binary bin code file text heap stack bundle executable exe library "
                            "lib wasm artifact package image output compressed model memory";
/* More of these is no loss, whatever their unit. */
static const char NEUTRAL[] = "free freed available saved saving reduction processed input";
/* A device that is busier may be better used, or have more to do. */
static const char DEVICES[] = "cpu memory mem disk heap ram";

static bool has_word(const char *list, const char *word, size_t length) {
    for (const char *at = list; *at; at += strspn(at, " ")) {
        const size_t size = strcspn(at, " ");
        if (size == length && strncmp(at, word, length) == 0) return true;
        at += size;
    }
    return false;
}

/* The word ends at a space, and may be a plural. */
static bool is_listed(const char *list, const char *word) {
    const size_t length = strcspn(word, " ");
    if (has_word(list, word, length)) return true;
    if (length < 3 || word[length - 1] != 's') return false;
    return has_word(list, word, length - 1) ||
           (word[length - 2] == 'e' && has_word(list, word, length - 2));
}

/* Copies the name's words in lower case, each after a space. A slash is the word "per", and a unit
 * in brackets is left out. */
static void split_words(const char *name, char words[static MOST_WORDS_BYTES]) {
    size_t length = strlen(name);
    if (length && strchr(")]", name[length - 1]))
        while (length && name[length] != '(' && name[length] != '[') length--;
    char *end = words;
    for (size_t i = length > MOST_NAME_BYTES ? length - MOST_NAME_BYTES : 0; i < length; i++) {
        const unsigned char letter = name[i], before = i ? name[i - 1] : ' ';
        if (letter == '/') end = stpcpy(end, " per");
        if (!isalnum(letter)) continue;
        if (end == words || !isalnum(before) || (isupper(letter) && islower(before))) *end++ = ' ';
        *end++ = (char)tolower(letter);
    }
    *end = '\0';
}

static char *last_word(char *words) {
    char *space = strrchr(words, ' ');
    return space ? space + 1 : words;
}

static void drop_last_word(char *words) {
    char *space = strrchr(words, ' ');
    if (space) *space = '\0';
}

/* Percentiles and ranks, such as "p99" and "top5", are qualifiers too. */
static bool is_qualifier(const char *word) {
    const size_t letters = strcspn(word, "0123456789");
    if (word[letters]) return !letters || has_word("p top", word, letters);
    return is_listed(QUALIFIERS, word) || strcmp(word, "per") == 0;
}

/* Cuts the words short after their subject. */
static void find_subject(char *words, bool is_rate) {
    char *per = NULL;
    for (char *at = strstr(words, " per "); at; at = strstr(at + 1, " per ")) per = at;
    if (per && (is_rate || is_listed(DENOMINATORS, per + strlen(" per ")))) *per = '\0';
    char *goal = strstr(words, " time to "); /* "Time to accuracy" is a time. */
    if (goal) goal[strlen(" time")] = '\0';
    while (*words && is_qualifier(last_word(words))) drop_last_word(words);
}

static bool is_neutral(const char *words) {
    for (const char *space = strchr(words, ' '); space; space = strchr(space + 1, ' '))
        if (is_listed(NEUTRAL, space + 1)) return true;
    return false;
}

/* "Score" and "utilization" are gains unless the word before them says otherwise. */
static tl_better direction_of_gain(char *words) {
    const bool is_score = is_listed("score", last_word(words));
    const bool is_use = is_listed("utilization utilisation", last_word(words));
    drop_last_word(words);
    if (is_score && is_listed(FAULTS, last_word(words))) return TL_BETTER_LOWER;
    return is_use && is_listed(DEVICES, last_word(words)) ? TL_BETTER_UNKNOWN : TL_BETTER_HIGHER;
}

static tl_meaning read_words(const char *name, const tl_unit *unit) {
    if (unit->per_second) return (tl_meaning){.better = TL_BETTER_LOWER};
    char words[MOST_WORDS_BYTES];
    split_words(name, words);
    const bool neutral = is_neutral(words);
    find_subject(words, unit->is_rate);
    const char *subject = last_word(words);
    if (is_listed(FAULTS, subject)) return (tl_meaning){.better = TL_BETTER_LOWER};
    if (unit->is_rate) return (tl_meaning){.better = TL_BETTER_HIGHER, .restates_time = true};
    if (neutral) return (tl_meaning){0};
    if (is_listed(GAINS, subject)) return (tl_meaning){.better = direction_of_gain(words)};
    if (is_listed(COSTS, subject) || unit->is_size)
        return (tl_meaning){.better = TL_BETTER_LOWER,
                            .restates_time = is_listed("cycle", subject)};
    if (!is_listed("size", subject)) return (tl_meaning){0};
    drop_last_word(words);
    return (tl_meaning){.better = is_listed(SIZED, last_word(words)) ? TL_BETTER_LOWER
                                                                     : TL_BETTER_UNKNOWN};
}

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

tl_meaning tl_meaning_of(const char *name, const char *unit) {
    /* The tools' own figures come first. nvbench's others describe its samples and its inputs, and
     * Google Benchmark's two totals are over a number of iterations that follows the speed. */
    if (strcmp(name, TL_CPU_SECONDS) == 0) return (tl_meaning){name, TL_BETTER_LOWER, true};
    if (begins(name, "nv/") && strstr(name, "/bw/"))
        return (tl_meaning){name, TL_BETTER_HIGHER, true};
    if (begins(name, "nv/") || begins(name, "summary.")) return (tl_meaning){.name = name};
    if (begins(name, TL_COUNTER_PREFIX)) {
        name += strlen(TL_COUNTER_PREFIX);
        if (has_word("total_allocated_bytes net_heap_growth", name, strlen(name)))
            return (tl_meaning){.name = name};
    }
    const tl_unit own = tl_unit_of(name), given = unit && *unit ? tl_unit_named(unit) : own;
    tl_meaning meaning =
        read_words(name, given.per_second || given.is_rate || given.is_size ? &given : &own);
    /* A unit may say what is counted, as "allocs/op" does. */
    if (meaning.better == TL_BETTER_UNKNOWN && !given.is_size)
        meaning = read_words(given.text, &given);
    meaning.name = name;
    return meaning;
}

static const char *const BETTER_NAMES[] = {
    [TL_BETTER_UNKNOWN] = "unknown", [TL_BETTER_LOWER] = "lower", [TL_BETTER_HIGHER] = "higher"};

const char *tl_better_name(tl_better better) { return BETTER_NAMES[better]; }

tl_better tl_better_named(const char *name) {
    for (size_t i = 0; i < TL_COUNT(BETTER_NAMES); i++)
        if (strcmp(name, BETTER_NAMES[i]) == 0) return (tl_better)i;
    return TL_BETTER_UNKNOWN;
}
