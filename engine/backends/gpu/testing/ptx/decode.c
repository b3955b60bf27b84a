/* Reading the text of one kernel. It is taken to be valid, since ptxas has assembled it.
 *
 * Names have no scopes here: a block of inline assembly shares a register with an earlier block
 * that gave one the same name. */
#include "engine/backends/gpu/testing/ptx/code.h"
#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_TOKEN = 512 };
#define NO_TARGET UINT64_MAX

typedef struct reader {
    const char *at;
    int line;
    char token[LONGEST_TOKEN];
    ptx_kernel *kernel;
    sim_kernel_facts *facts;
    void *symbols; /* A search tree. */
} reader;

typedef struct symbol {
    const char *name;
    int operand;
    size_t shared_bytes; /* Of a variable, until its first use adds them to the facts. */
    char text[];
} symbol;

__attribute__((noreturn)) static void refuse(const reader *r, const char *what) {
    sim_die("%s, line %d: %s is not simulated", r->kernel->name, r->line, what);
}

/* Tokens. */

static void skip_blanks(reader *r) {
    for (;;) {
        if (r->at[0] == '/' && r->at[1] == '/') r->at = strchrnul(r->at, '\n');
        if (!isspace((unsigned char)*r->at)) return;
        r->line += *r->at == '\n';
        r->at++;
    }
}

static size_t word_length(const char *text) {
    const char *at = text + (*text == '-');
    for (;;) {
        if (at[0] == ':' && at[1] == ':') at += 2;
        if (!isalnum((unsigned char)*at) && (!*at || !strchr("_$%.", *at))) break;
        at++;
    }
    return (size_t)(at - text);
}

/* The next word or sign, which stays in `token` until the one after. */
static const char *next(reader *r) {
    skip_blanks(r);
    const size_t word = word_length(r->at), length = word ? word : 1;
    if (!*r->at) refuse(r, "a kernel without an end");
    if (length >= sizeof r->token) refuse(r, "so long a name");
    *(char *)mempcpy(r->token, r->at, length) = '\0';
    r->at += length;
    return r->token;
}

static bool take(reader *r, char sign) {
    skip_blanks(r);
    if (*r->at != sign) return false;
    r->at++;
    return true;
}

static bool is(const reader *r, const char *word) { return strcmp(r->token, word) == 0; }

static void skip_past(reader *r, char sign) {
    while (!take(r, sign)) next(r);
}

/* 0f and 0d begin the bits of a float. */
static u64 number(const reader *r) {
    const bool is_float = r->token[0] == '0' && r->token[1] && strchr("fFdD", r->token[1]);
    char *end = NULL;
    const u64 value = is_float ? strtoull(r->token + 2, &end, 16) : strtoull(r->token, &end, 0);
    if (*end && strcmp(end, "U") != 0) refuse(r, r->token);
    return value;
}

static u64 next_number(reader *r) {
    next(r);
    return number(r);
}

/* Symbols. */

static int compare_names(const void *a, const void *b) {
    return strcmp(((const symbol *)a)->name, ((const symbol *)b)->name);
}

static symbol *find(const reader *r, const char *name) {
    symbol *const *found = tfind(&(symbol){.name = name}, &r->symbols, compare_names);
    return found ? *found : NULL;
}

static symbol *define(reader *r, const char *name, int operand) {
    symbol *made = sim_must_have(calloc(1, sizeof *made + strlen(name) + 1));
    made->name = memcpy(made->text, name, strlen(name) + 1);
    made->operand = operand;
    if (*(symbol **)sim_must_have(tsearch(made, &r->symbols, compare_names)) != made)
        refuse(r, "a second declaration of a name");
    return made;
}

/* Doubles an array whenever its count has reached a power of two. */
static void *with_room(void *array, int count, size_t size) {
    if (count & (count - 1)) return array;
    return sim_must_have(reallocarray(array, count ? 2 * (size_t)count : 1, size));
}

static void set_constant(ptx_kernel *kernel, int operand, u64 value) {
    for (int lane = 0; lane < PTX_LANES; lane++) kernel->constants[~operand][lane] = value;
}

static symbol *define_constant(reader *r, const char *name, u64 value) {
    ptx_kernel *kernel = r->kernel;
    kernel->constants = with_room(kernel->constants, kernel->constant_count, sizeof(ptx_register));
    const int operand = ~kernel->constant_count++;
    set_constant(kernel, operand, value);
    return define(r, name, operand);
}

static void define_special_registers(reader *r) {
    define(r, "%tid.x", PTX_THREAD);
    define(r, "%ntid.x", PTX_GROUP_SIZE);
    define(r, "%ctaid.x", PTX_GROUP);
    define(r, "%nctaid.x", PTX_GROUPS);
    define(r, "%laneid", PTX_LANE);
    define(r, "_", PTX_SPECIAL_REGISTERS); /* Takes a result that is not wanted. */
    r->kernel->register_count = PTX_SPECIAL_REGISTERS + 1;
    define_constant(r, "0", 0);
    define_constant(r, "WARP_SZ", PTX_LANES);
    define_constant(r, "cudaGraphSetConditional", 0); /* The one function that may be called. */
}

/* %r<9> declares %r0 to %r8. Each gets its number when first used, since many never are. */
static bool is_numbered_register(const reader *r) {
    char family[LONGEST_TOKEN + 1];
    snprintf(family, sizeof family, "%.*s<", (int)strcspn(r->token, "0123456789"), r->token);
    return find(r, family);
}

static int operand_of_token(reader *r) {
    symbol *known = find(r, r->token);
    if (known) {
        r->facts->fixed_local_bytes += known->shared_bytes;
        known->shared_bytes = 0;
        return known->operand;
    }
    if (isdigit((unsigned char)r->token[0]) || r->token[0] == '-')
        return define_constant(r, r->token, number(r))->operand;
    if (!is_numbered_register(r)) refuse(r, r->token);
    return define(r, r->token, r->kernel->register_count++)->operand;
}

static int label_named(reader *r, const char *name) {
    const symbol *known = find(r, name);
    return (known ? known : define_constant(r, name, NO_TARGET))->operand;
}

/* Declarations. */

static void declare_registers(reader *r) {
    if (!ptx_type_named(next(r) + 1)) refuse(r, r->token);
    do {
        char name[LONGEST_TOKEN + 1];
        char *end = stpcpy(name, next(r));
        if (take(r, '<')) {
            stpcpy(end, "<");
            skip_past(r, '>');
        }
        if (!find(r, name)) define(r, name, r->kernel->register_count++);
    } while (take(r, ','));
}

static void read_content(reader *r, ptx_variable *variable, size_t element_size) {
    variable->content = sim_must_have(calloc(1, variable->size));
    if (!take(r, '=')) refuse(r, "a global variable that is no table");
    take(r, '{');
    size_t at = 0;
    do {
        const u64 value = next_number(r);
        memcpy(variable->content + at, &value, element_size);
        at += element_size;
    } while (take(r, ',') && at < variable->size);
}

static size_t reserve(size_t *used, size_t size) {
    const size_t offset = *used;
    *used += (size + 15) / 16 * 16;
    return offset;
}

static void place(reader *r, ptx_variable *variable, size_t element_size) {
    sim_kernel_facts *facts = r->facts;
    switch (variable->space) {
    case PTX_SHARED: variable->offset = reserve(&r->kernel->shared_bytes, variable->size); break;
    case PTX_LOCAL: variable->offset = reserve(&r->kernel->local_bytes, variable->size); break;
    case PTX_PARAMETER:
        if (facts->parameter_count == TL_GPU_MAX_ARGS || variable->size > sizeof(u64))
            refuse(r, "so large a list of parameters");
        variable->offset = (size_t)facts->parameter_count++;
        facts->parameter_sizes[variable->offset] = variable->size;
        break;
    default: read_content(r, variable, element_size);
    }
}

/* What follows the name of the space, as in ".align 16 .b8 name[64]". */
static void declare_variable(reader *r, ptx_space space) {
    size_t alignment = 0, element_size = 0;
    while (next(r)[0] == '.') {
        const ptx_type *type = ptx_type_named(r->token + 1);
        if (type) element_size = type->bits / 8;
        if (is(r, ".align")) alignment = next_number(r);
    }
    if (!element_size) refuse(r, "a variable of that type");
    if (find(r, r->token)) return; /* Each call declares its parameters anew. */
    ptx_kernel *kernel = r->kernel;
    if (kernel->variable_count == PTX_MAX_VARIABLES) refuse(r, "so large a number of variables");
    ptx_variable *variable = &kernel->variables[kernel->variable_count++];
    *variable =
        (ptx_variable){space, (u64)kernel->variable_count * PTX_STRETCH, .size = element_size};
    variable->address += alignment > element_size ? alignment : element_size;
    symbol *named = define_constant(r, r->token, variable->address);
    if (take(r, '[')) {
        variable->is_dynamic = take(r, ']');
        variable->size *= variable->is_dynamic ? 0 : next_number(r);
        take(r, ']');
    }
    if (space == PTX_SHARED) named->shared_bytes = variable->size;
    place(r, variable, element_size);
}

/* Those outside functions begin a line. */
static void declare_module_variables(reader *r, const char *text, const char *end) {
    r->line = 1;
    for (r->at = text; r->at < end;) {
        if (*r->at == '.') {
            next(r);
            if (is(r, ".extern") || is(r, ".visible")) next(r);
            if (is(r, ".shared")) declare_variable(r, PTX_SHARED);
            if (is(r, ".global") || is(r, ".const")) declare_variable(r, PTX_GLOBAL);
        }
        r->at = strchrnul(r->at, '\n') + 1;
        r->line++;
    }
    r->line--;
}

/* Instructions. */

static void add_operand(reader *r, ptx_instruction *in, int operand) {
    if (in->operand_count == PTX_MAX_OPERANDS) refuse(r, "so large a number of operands");
    in->operands[in->operand_count++] = operand;
}

static void read_plain_operand(reader *r, ptx_instruction *in) {
    next(r);
    add_operand(r, in, operand_of_token(r));
}

static void read_operand(reader *r, ptx_instruction *in) {
    const int first = in->operand_count;
    if (take(r, '[')) {
        read_plain_operand(r, in);
        if (take(r, '+'))
            read_plain_operand(r, in);
        else
            add_operand(r, in, find(r, "0")->operand);
        take(r, ']');
    } else if (take(r, '{') || take(r, '(')) {
        do read_plain_operand(r, in);
        while (take(r, ','));
        in->modifiers.vector = in->operand_count - first;
        next(r);
    } else {
        read_plain_operand(r, in);
    }
}

/* The token is the guard's sign, or the opcode. */
static void read_instruction(reader *r) {
    ptx_instruction in = {.line = r->line, .modifiers.vector = 1};
    if (is(r, "@")) {
        in.guard_turned = take(r, '!') ? UINT32_MAX : 0;
        next(r);
        in.guard = operand_of_token(r);
        next(r);
    }
    char opcode[LONGEST_TOKEN + sizeof ".unpack"];
    char *end = stpcpy(opcode, r->token);
    skip_blanks(r);
    const bool begins_with_vector = *r->at == '{';
    if (is(r, "bra") || is(r, "bra.uni")) add_operand(r, &in, label_named(r, next(r)));
    while (!take(r, ';')) {
        read_operand(r, &in);
        if (!take(r, ',')) take(r, '|');
    }
    if (strncmp(opcode, "mov.", 4) == 0 && in.modifiers.vector > 1)
        stpcpy(end, begins_with_vector ? ".unpack" : ".pack");
    if (!ptx_choose_form(&in, opcode)) refuse(r, opcode);

    ptx_kernel *kernel = r->kernel;
    kernel->code = with_room(kernel->code, kernel->code_count, sizeof in);
    kernel->code[kernel->code_count++] = in;
}

static void read_directive(reader *r) {
    if (is(r, ".reg"))
        declare_registers(r);
    else if (is(r, ".shared"))
        declare_variable(r, PTX_SHARED);
    else if (is(r, ".local") || is(r, ".param"))
        declare_variable(r, PTX_LOCAL);
    else if (!is(r, ".pragma"))
        refuse(r, r->token);
    skip_past(r, ';');
}

static void place_label(reader *r) {
    const int label = label_named(r, r->token);
    if (r->kernel->constants[~label][0] != NO_TARGET) refuse(r, "a second label of one name");
    set_constant(r->kernel, label, (u64)r->kernel->code_count);
}

static void read_body(reader *r) {
    for (int depth = 1; depth > 0;) {
        next(r);
        if (is(r, "{"))
            depth++;
        else if (is(r, "}"))
            depth--;
        else if (r->token[0] == '.')
            read_directive(r);
        else if (take(r, ':'))
            place_label(r);
        else
            read_instruction(r);
    }
    r->at = "ret;"; /* A body need not end with one. */
    next(r);
    read_instruction(r);
}

static void read_heading(reader *r) {
    r->facts->group_size = SIM_GROUP_SIZE;
    while (!take(r, '{')) {
        next(r);
        if (is(r, ".param")) declare_variable(r, PTX_PARAMETER);
        if (is(r, ".maxntid")) r->facts->group_size = next_number(r);
    }
}

ptx_kernel *ptx_decode(const char *text, const char *name, sim_kernel_facts *facts) {
    char heading[LONGEST_TOKEN];
    snprintf(heading, sizeof heading, ".entry %s(", name);
    const char *entry = strstr(text, heading);
    if (!entry) return NULL;

    ptx_kernel *kernel = sim_must_have(calloc(1, sizeof *kernel));
    kernel->name = sim_must_have(strdup(name));
    reader r = {.kernel = kernel, .facts = facts};
    define_special_registers(&r);
    declare_module_variables(&r, text, entry);
    r.at = entry;
    read_heading(&r);
    read_body(&r);
    tdestroy(r.symbols, free);
    return kernel;
}

void ptx_free(ptx_kernel *kernel) {
    for (int i = 0; i < kernel->variable_count; i++) free(kernel->variables[i].content);
    free(kernel->constants);
    free(kernel->code);
    free(kernel->name);
    free(kernel);
}
