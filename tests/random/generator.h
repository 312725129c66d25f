/* Random SPIR-V programs whose results Vulkan defines exactly.
 *
 * Indices, shift counts and divisors are masked. Floats hold small whole numbers, on which every rounding
 * and every rewrite agrees. A lane writes only its own part of memory, but for atomics that commute.
 * Barriers and derivatives stand only where all lanes are together.
 *
 * Each statement and expression is a node with a random stream of its own, so any can be left out without
 * changing the rest. That is how a failing program is made small. */
#ifndef SHOAL_TESTS_RANDOM_GENERATOR_H
#define SHOAL_TESTS_RANDOM_GENERATOR_H

#include "support/bits.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

typedef VEC(uint32_t) Words;
typedef VEC(uint64_t) Nodes;

typedef struct Wishes {
    uint64_t seed;
    bool doubles, fragments;
    bool portable; /* a compute shader that any driver runs alike: no subgroups and no buffer addresses */
    Nodes left_out;
} Wishes;

enum {
    MAX_BUFFERS = 8,
    PUSH_WORDS = 8,
    PUSH_BYTES = PUSH_WORDS * 4 + 8,
    PICTURE_WIDTH = 16,
    PICTURE_HEIGHT = 4
};

typedef struct BufferNeed {
    uint32_t size;
    bool uniform, by_address; /* the address follows the words in the push constants */
} BufferNeed;

typedef struct RandomProgram {
    Words words;
    bool fragment;
    uint32_t groups;
    uint32_t buffer_count;
    BufferNeed buffers[MAX_BUFFERS]; /* by binding, in set 0 */
    Nodes nodes;                     /* each before those within it */
} RandomProgram;

RandomProgram generate(Arena *arena, const Wishes *wishes);
uint64_t next_random(uint64_t *state);

/* The rest is between the generator's own files. */

typedef enum Kind { BOOL, U8, U16, U32, U64, F16, F32, F64, KINDS } Kind;

/* How much an expression may differ between lanes. */
typedef enum Spread { UNIFORM, OFTEN_UNIFORM, DIVERGENT } Spread;

typedef struct Expression {
    uint32_t id;
    double limit; /* of a float's magnitude */
} Expression;

typedef struct Variable {
    uint32_t id;
    Kind kind;
    Spread spread;
    bool is_counter; /* only its loop writes it */
} Variable;

typedef enum Holding { HOLDS_INPUT, HOLDS_OWN, HOLDS_BY_LANE } Holding;

/* Indices are below `length` + SLACK. */
enum { SLACK = 4 };

typedef struct Array {
    uint32_t id; /* 0 for the one behind an address */
    uint32_t block_pointer;
    SpvStorageClass storage;
    Kind kind;
    uint32_t components, length;
    Holding holding;
} Array;

enum { MAX_LOOP_DEPTH = 3, VARIABLE_LIMIT = 31 };

/* Where a statement stands. */
typedef struct Place {
    uint32_t break_to, continue_to; /* labels, or 0 */
    unsigned loops;
    bool converged; /* all lanes are here, and nothing in here may make some miss what follows */
    bool may_return;
} Place;

typedef struct Generator {
    Arena *arena;
    const Wishes *wishes;
    RandomProgram program;
    Words head, decorations, declarations, code, interface;
    uint64_t random;
    uint32_t bound, glsl, block;
    uint32_t types[KINDS];

    Kind kinds[16]; /* to draw from */
    bool subgroups, in_main;
    uint32_t invocations, lanes;
    uint32_t lane, local_lane, group, push; /* variables */
    uint32_t exchange, tallies, results;
    VEC(Variable) variables;
    VEC(Array) arrays;
    VEC(uint32_t) functions;
    uint32_t counters[MAX_LOOP_DEPTH], argument;
    Place place;
} Generator;

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define PUT(g, section, opcode, ...) put(g, &(g)->section, opcode, WORDS(__VA_ARGS__))
#define DO(g, opcode, ...) PUT(g, code, opcode, __VA_ARGS__)
#define MAKE(g, opcode, type, ...) make(g, opcode, type, WORDS(__VA_ARGS__))
#define CALL_GLSL(g, kind, name, ...) MAKE(g, SpvOpExtInst, (g)->types[kind], (g)->glsl, name, __VA_ARGS__)
#define DECLARE(g, opcode, type, ...) declare(g, opcode, type, WORDS(__VA_ARGS__))
#define ONE_OF(g, ...) one_of(g, WORDS(__VA_ARGS__))

/* writer.c */

uint32_t below(Generator *g, uint32_t limit);
uint32_t one_of(Generator *g, const uint32_t *choices, size_t count);
/* Starts a node's stream. Whether or not it is wanted, the caller then puts `*outer` back in `random`. */
bool begin_node(Generator *g, uint64_t *outer);
void put(Generator *g, Words *section, SpvOp opcode, const uint32_t *operands, size_t count);
uint32_t make(Generator *g, SpvOp opcode, uint32_t type, const uint32_t *operands, size_t count);
/* A type, for which `type` is 0, or a constant. Each is declared once. */
uint32_t declare(Generator *g, SpvOp opcode, uint32_t type, const uint32_t *operands, size_t count);
unsigned bits_of(Kind kind);
uint32_t constant(Generator *g, Kind kind, uint64_t bits);
uint32_t real(Generator *g, Kind kind, double value);
uint32_t vector_of(Generator *g, Kind kind, uint32_t components);
uint32_t pointer_to(Generator *g, SpvStorageClass storage, uint32_t type);
uint32_t with_constant(Generator *g, SpvOp opcode, Kind kind, uint32_t x, uint64_t y);
void begin_block(Generator *g, uint32_t label);

/* expressions.c */

Kind any_kind(Generator *g);
Expression expression(Generator *g, Kind kind, Spread spread, unsigned depth);
/* A float's is within VARIABLE_LIMIT. */
uint32_t storable(Generator *g, Kind kind, Spread spread, unsigned depth);
uint32_t load(Generator *g, Kind kind, uint32_t pointer);
uint32_t as_word(Generator *g, Kind kind, uint32_t value);
uint32_t array_index(Generator *g, const Array *array, Spread spread, unsigned depth);
uint32_t element_pointer(Generator *g, const Array *array, uint32_t index, uint32_t more);
uint32_t load_element(Generator *g, const Array *array, uint32_t pointer); /* its components added up */
void store_element(Generator *g, const Array *array, uint32_t pointer, uint32_t value);
uint32_t member_pointer(Generator *g, SpvStorageClass storage, uint32_t block, uint32_t index);

/* statements.c */

void statements(Generator *g, unsigned budget);
void leave_function(Generator *g);

#endif
