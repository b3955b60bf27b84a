/* Matrix Market text files, read as dense column-major f64 or c128. A sparse file says little about
 * the memory that it needs, so all of it is checked once before any is allocated. */
#include "engine/base/suggest.h"
#include "engine/formats/tensors/format.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { MAX_LINE = 4096, MAX_WORDS = 6 };
enum { COORDINATE, ARRAY };
enum { REAL, DOUBLE, INTEGER, UNSIGNED, COMPLEX, PATTERN };
enum { GENERAL, SYMMETRIC, HERMITIAN, SKEW };

typedef struct parser {
    FILE *file;
    tl_error *err;
    int64_t line;
    char text[MAX_LINE];
    char *words[MAX_WORDS];
    int word_count; /* May pass MAX_WORDS; 0 at the end of the file. */

    int layout, field, symmetry;
    int64_t rows, columns, entries;
    bool saw_lower, saw_upper;
    double *data; /* NULL while checking. */
} parser;

#define refuse(p, remedy, ...)                                                                     \
    (tl_error_set((p)->err, TL_E_INPUT, remedy, __VA_ARGS__),                                      \
     tl_fail_within((p)->err, "line %" PRId64, (p)->line))

static bool recognises(const tl_catalog *catalog, const char *head, size_t size) {
    (void)catalog, (void)size;
    head += strspn(head, BYTE_ORDER_MARK " \t\r\n");
    return head[0] == '%' && strncasecmp(head + strspn(head, "% "), "MatrixMarket", 12) == 0;
}

/* In the banner a % is part of the first word; elsewhere it starts a comment. */
static bool read_line(parser *p, bool banner) {
    size_t length = 0;
    bool comment = false;
    int c;
    for (p->line++; (c = getc_unlocked(p->file)) != EOF && c != '\n' && c != '\r';) {
        comment |= c == '%' && !banner;
        if (comment) continue;
        if (c == '\0' || length == MAX_LINE - 1)
            return refuse(p, "write or copy the file again", "%s",
                          c ? "the line is too long" : "it holds binary data");
        p->text[length++] = c == '%' ? ' ' : (char)c;
    }
    if (c == '\r') {
        c = getc_unlocked(p->file);
        if (c != '\n') ungetc(c, p->file);
    }
    p->text[length] = '\0';
    return !ferror(p->file) || tl_fail(p->err, TL_E_IO, "", "cannot read it: %s", strerror(errno));
}

static bool read_words(parser *p, bool banner) {
    for (p->word_count = 0; p->word_count == 0 && !feof(p->file);) {
        if (!read_line(p, banner)) return false;
        char *rest = p->text + (banner ? strspn(p->text, BYTE_ORDER_MARK) : 0);
        for (char *word; (word = strtok_r(rest, " \t", &rest)); p->word_count++)
            if (p->word_count < MAX_WORDS) p->words[p->word_count] = word;
    }
    return true;
}

static bool choose(parser *p, const char *word, const char *what, const char *const *choices,
                   int *choice) {
    tl_suggestion suggestion = {.typed = word};
    for (*choice = 0; choices[*choice]; (*choice)++) {
        if (strcasecmp(word, choices[*choice]) == 0) return true;
        tl_suggest_offer(&suggestion, choices[*choice]);
    }
    tl_suggest_error(&suggestion, what, p->err);
    return tl_fail_within(p->err, "line %" PRId64, p->line);
}

static bool read_banner(parser *p) {
    static const char *const objects[] = {"matrix", NULL};
    static const char *const layouts[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real",    "double",  "integer", "unsigned-integer",
                                         "complex", "pattern", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "hermitian", "skew-symmetric",
                                             NULL};
    if (!read_words(p, true)) return false;
    if (p->word_count != 5)
        return refuse(p, "write it like: %%MatrixMarket matrix coordinate real general",
                      "the banner has %d words, not 5", p->word_count);
    int object;
    return choose(p, p->words[1], "object", objects, &object) &&
           choose(p, p->words[2], "format", layouts, &p->layout) &&
           choose(p, p->words[3], "field", fields, &p->field) &&
           choose(p, p->words[4], "symmetry", symmetries, &p->symmetry) &&
           (p->layout == COORDINATE || p->field != PATTERN ||
            refuse(p, "use the coordinate format", "an array cannot be a pattern"));
}

static bool read_whole(parser *p, int word, const char *what, int64_t min, int64_t max,
                       int64_t *value) {
    char *end;
    *value = strtoll(p->words[word], &end, 10);
    return (!*end && *value >= min && *value <= max) ||
           refuse(p, "correct it; rows and columns count from 1",
                  "the %s '%.40s' is not a whole number from %" PRId64 " to %" PRId64, what,
                  p->words[word], min, max);
}

static bool read_sizes(parser *p) {
    if (!read_words(p, false)) return false;
    if (p->word_count == 0) return tl_fail_damaged(p->err, "it is truncated before its sizes");
    if (p->word_count != (p->layout == ARRAY ? 2 : 3))
        return refuse(p, "start comments with %", "expected the numbers of %s",
                      p->layout == ARRAY ? "rows and columns" : "rows, columns and entries");
    if (!read_whole(p, 0, "number of rows", 0, INT32_MAX, &p->rows) ||
        !read_whole(p, 1, "number of columns", 0, INT32_MAX, &p->columns))
        return false;
    if (p->symmetry != GENERAL && p->rows != p->columns)
        return refuse(p, "call it general", "a %" PRId64 " by %" PRId64 " matrix has no symmetry",
                      p->rows, p->columns);
    if (p->layout == COORDINATE)
        return read_whole(p, 2, "number of entries", 0, INT64_MAX / 2, &p->entries);
    const int64_t span = p->symmetry == SKEW ? p->rows - 1 : p->rows + 1;
    p->entries = p->symmetry == GENERAL ? p->rows * p->columns : p->rows * span / 2;
    return true;
}

/* Fortran writes 1.5D+03, and leaves the letter out of 1.5+103. */
static bool parse_real(const char *word, double *value) {
    char *end, respelled[MAX_LINE + 1];
    *value = strtod(word, &end);
    if (end == word || !*end) return end != word;
    const bool lettered = strchr("dDqQ", *end);
    if (!lettered && !(strchr("+-", *end) && strchr(word, '.') && strlen(end) == 4)) return false;
    snprintf(respelled, sizeof respelled, "%.*se%s", (int)(end - word), word, end + lettered);
    *value = strtod(respelled, &end);
    return !*end;
}

static bool read_value(parser *p, const char *word, double *value) {
    errno = 0;
    if (!parse_real(word, value))
        return refuse(p, "write numbers like 1.5 or -2e-3", "'%.40s' is not a number", word);
    if (errno == ERANGE && isinf(*value))
        return refuse(p, "scale the matrix", "%.40s is too large for f64", word);
    const bool whole = p->field == INTEGER || p->field == UNSIGNED;
    return !whole || (*value == floor(*value) && fabs(*value) < 0x1p53) ||
           refuse(p, "change 'integer' to 'real' in the banner",
                  "%.40s is not a whole number below 2^53", word);
}

static bool read_position(parser *p, int64_t *row, int64_t *column) {
    if (!read_whole(p, 0, "row", 1, p->rows, row) ||
        !read_whole(p, 1, "column", 1, p->columns, column))
        return false;
    p->saw_lower |= *row > *column;
    p->saw_upper |= *row < *column;
    (*row)--, (*column)--;
    return p->symmetry == GENERAL || !p->saw_lower || !p->saw_upper ||
           refuse(
               p, "list one triangle only, or call the matrix general",
               "the banner gives a symmetry, but there are entries on both sides of the diagonal");
}

/* Repeated entries add up, as in SciPy. A lone -0 keeps its sign. */
static void add(const parser *p, int64_t row, int64_t column, double real, double imaginary) {
    double *element = p->data + (column * p->rows + row) * (p->field == COMPLEX ? 2 : 1);
    element[0] = element[0] == 0 ? real : element[0] + real;
    if (p->field == COMPLEX) element[1] = element[1] == 0 ? imaginary : element[1] + imaginary;
}

static bool read_entry(parser *p, int64_t *row, int64_t *column) {
    const int indices = p->layout == COORDINATE ? 2 : 0;
    int values = p->field == COMPLEX ? 2 : 1;
    if (p->field == PATTERN) values = 0;
    if (p->word_count != indices + values)
        return refuse(p, "check the banner, and that the file is not truncated",
                      "an entry has %d numbers here, but the banner means %d", p->word_count,
                      indices + values);
    if (indices && !read_position(p, row, column)) return false;
    double value[2] = {1, 0};
    for (int i = 0; i < values; i++)
        if (!read_value(p, p->words[indices + i], &value[i])) return false;
    if (p->symmetry == SKEW && *row == *column && (value[0] != 0 || value[1] != 0))
        return refuse(p, "remove it, or call the matrix general",
                      "a skew-symmetric matrix has an entry on its diagonal");
    if (!p->data) return true;
    add(p, *row, *column, value[0], value[1]);
    if (p->symmetry != GENERAL && *row != *column)
        add(p, *column, *row, p->symmetry == SKEW ? -value[0] : value[0],
            p->symmetry == SYMMETRIC ? value[1] : -value[1]);
    return true;
}

static int64_t first_row(const parser *p, int64_t column) {
    return p->symmetry == GENERAL ? 0 : column + (p->symmetry == SKEW);
}

static bool read_entries(parser *p) {
    int64_t column = 0, row = first_row(p, 0);
    for (int64_t count = 0; count < p->entries; count++) {
        if (!read_words(p, false)) return false;
        if (p->word_count == 0)
            return tl_fail_damaged(p->err,
                                   "it is truncated: it has %" PRId64 " of %" PRId64 " entries",
                                   count, p->entries);
        if (!read_entry(p, &row, &column)) return false;
        if (++row == p->rows) row = first_row(p, ++column);
    }
    if (!read_words(p, false)) return false;
    return p->word_count == 0 ||
           refuse(p, "correct the sizes or the banner",
                  "there are more than the %" PRId64 " entries expected", p->entries);
}

static bool read_matrix(tl_catalog *catalog, tl_error *err) {
    parser p = {.file = catalog->file, .err = err};
    if (!read_banner(&p) || !read_sizes(&p)) return false;
    const off_t first_entry = ftello(p.file);
    tl_tensor layout;
    if (!read_entries(&p) || !tl_tensor_init(&layout, p.field == COMPLEX ? TL_C128 : TL_F64, 2,
                                             (int64_t[]){p.columns, p.rows}, err))
        return false;
    tl_tensor_transpose(&layout, 0, 1);
    if (catalog->describe_only) return tl_set_add(&catalog->set, "", &layout, err);
    catalog->parsed = layout;
    if (!tl_check_memory((double)tl_tensor_span(&layout), err) ||
        !tl_tensor_allocate(&catalog->parsed, NULL, err) ||
        !tl_set_add(&catalog->set, "", &catalog->parsed, err))
        return false;
    p.data = memset(catalog->parsed.data, 0, (size_t)tl_tensor_span(&layout));
    if (fseeko(p.file, first_entry, SEEK_SET) != 0)
        return tl_fail(err, TL_E_IO, "", "cannot read it: %s", strerror(errno));
    return read_entries(&p);
}

/* A program that embeds the library may have chosen a locale with a decimal comma. */
static bool read_file(tl_catalog *catalog, tl_error *err) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return tl_fail_memory(err);
    locale_t previous = uselocale(plain);
    const bool ok = read_matrix(catalog, err);
    uselocale(previous);
    freelocale(plain);
    return ok;
}

const tl_format tl_format_matrix_market = {".mtx", .recognises = recognises, .scan = read_file};
