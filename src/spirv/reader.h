/* The reader's state, and what its files offer one another.
 *
 * One pass over the module makes types, constants and global variables, and notes where each function's
 * blocks lie. Then the entry point is translated, and each call as it is met. A SPIR-V value of any type is
 * a flat array of IR scalars. No word of the module is trusted: operands are fetched only through the
 * checking functions here. */
#ifndef SHOAL_SPIRV_READER_H
#define SHOAL_SPIRV_READER_H

#include "ir/builder.h"
#include "support/buffer.h"

#include <spirv/unified1/spirv.h>

enum {
#define NAME(kind, name, number) Newer##kind##name = (number),
#include "spirv/newer.def"
#undef NAME
};

/* docs/limits.md states these. */
enum {
    MAX_MODULE_WORDS = 1 << 24,
    MAX_ID_BOUND = 1 << 22,
    MAX_TYPE_DEPTH = 64,
    MAX_VALUE_SCALARS = 1 << 17,
    MAX_LOCAL_SCALARS = 1 << 20,
    MAX_SHARED_BYTES = 1 << 20,
    MAX_NESTING = 1023,
    MAX_DESCRIPTOR_VARIABLES = 4096,
    MAX_DESCRIPTORS = 1 << 24,
    MAX_BUFFER_ROOTS = 127,
    MAX_VALUES = 1 << 20,
    MAX_WORK = 1 << 23,
    MAX_GROWTH_BYTES = 384 << 20,
    MAX_ENTRY_POINTS = 4096,
};

#define NONE UINT32_MAX

enum { HEADER_WORDS = 5 };

typedef struct DataType DataType;
typedef struct Function Function;
typedef struct GlobalVariable GlobalVariable;
typedef struct Label Label;
typedef struct Pointer Pointer;
typedef struct Reader Reader;
typedef struct Region Region;
typedef struct Storage Storage;
typedef struct Usage Usage;

/* Decorations. Those before DECOR_VALUED have a number. */
typedef enum Decoration {
    DECOR_SPEC_ID,
    DECOR_ARRAY_STRIDE,
    DECOR_MATRIX_STRIDE,
    DECOR_OFFSET,
    DECOR_BUILT_IN,
    DECOR_LOCATION,
    DECOR_COMPONENT,
    DECOR_INDEX,
    DECOR_SET,
    DECOR_BINDING,
    DECOR_XFB_BUFFER,
    DECOR_XFB_STRIDE,
    DECOR_ROUNDING,
    DECOR_FAST_MATH,
    DECOR_VALUED,
    DECOR_RELAXED = DECOR_VALUED,
    DECOR_NO_CONTRACTION,
    DECOR_NO_UNSIGNED_WRAP,
    DECOR_NONUNIFORM,
    DECOR_BLOCK,
    DECOR_BUFFER_BLOCK,
    DECOR_ROW_MAJOR,
    DECOR_FLAT,
    DECOR_NO_PERSPECTIVE,
    DECOR_CENTROID,
    DECOR_SAMPLE,
    DECOR_INVARIANT,
    DECOR_COHERENT,
    DECOR_VOLATILE,
    DECOR_RESTRICT,
    DECOR_ALIASED,
    DECOR_NON_WRITABLE,
} Decoration;

#define DECORATED(name) (UINT32_C(1) << DECOR_##name)
#define DECORATED_SHARING (DECORATED(COHERENT) | DECORATED(VOLATILE))

typedef struct Decorations {
    uint32_t has;
    uint32_t values[DECOR_VALUED]; /* 0 where absent */
} Decorations;

/* Types. */

typedef enum TypeKind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_SAMPLED_IMAGE,
    TYPE_FUNCTION,
} TypeKind;

/* The variables that some values may stand for; see roots.c. */
typedef struct RootSet {
    VEC(GlobalVariable *) variables;
    bool used_in_loop;
} RootSet;

typedef struct Member {
    const DataType *type;
    Decorations decorations;
    uint32_t first_scalar, first_leaf, natural_offset;
} Member;

struct DataType {
    uint8_t kind;
    uint8_t base; /* the kind of a scalar or a vector's components; TYPE_VOID for all else */
    uint8_t bits; /* of a scalar, or of a vector's or matrix's components. A pointer is a 64-bit scalar, and
                   * an image or a sampler a vector of 32 bits */
    uint8_t depth;
    bool is_signed;
    uint32_t id;
    uint32_t length;  /* components, columns, members or elements; 0 for a runtime array; 1 for a scalar */
    uint32_t scalars; /* NONE if it is unsized or huge */
    uint32_t leaves;  /* scalars and vectors, with each array and matrix counted as one element */
    uint32_t decorated, stride;
    uint32_t sharing;                     /* the DECORATED_SHARING of any member within it */
    uint32_t natural_size, natural_align; /* in workgroup memory with no explicit layout */
    const DataType *element;              /* also what is pointed to, and a sampled image's image */
    Member *members;
    /* Pointers. */
    SpvStorageClass storage;
    RootSet roots;
    /* Images. */
    ImageDim dim;
    NumberKind number;
    bool arrayed, is_storage, is_attachment;
    uint32_t format;
};

/* Variables and pointers. */

/* What the module does to a Function or Private variable, or through a parameter. */
struct Usage {
    Usage *set; /* union-find: arguments are joined with their parameters */
    uint32_t id;
    const Function *home;                     /* a Private variable's is the first function that writes it */
    uint32_t writes, first_write, last_write; /* in `home`, by word offset */
    uint32_t stored_constant;                 /* the id of a constant that is stored to the whole of it */
    bool is_parameter;
    bool indexed, written_elsewhere; /* of the whole set: by a non-constant; outside `home` */
};

struct GlobalVariable {
    uint32_t id, at, initializer;
    const DataType *type; /* the pointee */
    SpvStorageClass storage;
    Decorations decorations;
    uint32_t resource;     /* or NONE until it is used */
    uint32_t shared_start; /* likewise */
    uint32_t root;         /* the number that values name it by, or 0 */
    bool shares_written_binding;
    bool is_shared_block;
    bool measured; /* push constants: counted in the interface */
    uint8_t resource_kind;
    bool may_be_written;
    const DataType *element; /* of an array of descriptors, or else `type` */
    Storage *own;
    const struct Port *ports; /* for each scalar of an input or output */
};

typedef struct RootChoice {
    Value *number;
    GlobalVariable *const *roots; /* a NULL one has the number 0 */
    uint32_t count;
} RootChoice;

/* By ids, which outlast a new start. */
typedef struct FoundRoot {
    uint32_t pointer_type; /* 0 for an image or a sampler */
    uint32_t variable;
} FoundRoot;

typedef VEC(FoundRoot) FoundRoots;

struct Pointer {
    const DataType *type;   /* the pointee */
    GlobalVariable *global; /* NULL for a Function variable or a bare address */
    Storage *own;           /* for SPACE_LOCAL, which here also means inputs and outputs */
    const Pointer *sampler; /* of a sampled image that was put together */
    Value *base;            /* the address, or the index in an array of descriptors, or NULL */
    Value *dynamic;         /* NULL if the position is constant */
    Value *const *texel;    /* SPACE_IMAGE: coordinates, if it points to a texel */
    Value *sample;
    const RootChoice *choice; /* if not NULL, it stands for `global` */
    uint32_t constant;   /* memory: bytes, added to `dynamic`. Own: elements, added to `dynamic` * `scale` */
    uint32_t scale;      /* memory: what `dynamic` is a multiple of */
    uint32_t leaf, span; /* own: `dynamic` is below `span` */
    uint32_t matrix_stride, component_stride;
    uint32_t decorated; /* by the variable and the members on the way to the pointee */
    uint16_t space;
    bool natural;        /* laid out by natural_size */
    bool in_descriptors; /* the pointee is an array of descriptors */
    bool may_wrap;
};

/* One scalar of an input or an output. */
typedef struct Port {
    uint32_t built_in;        /* or NONE */
    uint32_t slot, component; /* of a built-in, `component` counts all its scalars */
    uint32_t decorated;
    uint32_t capture_buffer, capture_stride, capture_offset; /* the offset is NONE if it is not captured */
} Port;

/* Where to interpolate, if not where the input's decorations say. */
typedef struct SampleSite {
    SamplePoint at;
    Value *x, *y;
    bool at_vertex; /* in place of the above: the bits that `vertex` gave */
    uint32_t vertex;
} SampleSite;

/* Functions. */

/* A block of one inlined copy of a function, as a node of the dominator tree. */
typedef struct Visit {
    struct Visit *idom;
    uint32_t depth;
} Visit;

struct Label {
    Function *function;
    Label *next;
    uint32_t id;
    uint32_t at, merge, terminator; /* word offsets; `merge` is 0 if there is no merge instruction */
    uint32_t phis_end;              /* after the last OpPhi, or 0 */
    uint32_t branches;              /* how many lead here */
    bool has_code;                  /* more than a terminator and debug information */
    /* While the function is being inlined. The first two are numbers of calls. */
    uint32_t prepared_in, visited_in;
    uint32_t walked_in;            /* the last look ahead that passed it */
    uint32_t first_phi, phi_count; /* builder variables */
    Visit *idom;
    Region *region; /* the open one that ends here */
};

struct Function {
    const DataType *result;
    VEC(uint32_t) parameters; /* word offsets */
    Label *first, *last;
    uint32_t call;         /* while it is being inlined, the number of that call; else 0 */
    bool loops_contiguous; /* each loop's blocks lie between its header and its merge block */
};

/* Ids. */

typedef enum IdKind {
    ID_NONE,
    ID_TYPE,
    ID_VALUE,
    ID_POINTER,
    ID_HANDLE, /* a loaded image or sampler, as the pointer that it came through */
    ID_LABEL,
    ID_FUNCTION,
    ID_STRING,
    ID_INSTRUCTION_SET,
    ID_SOURCE_FILE,
} IdKind;

typedef void Handler(Reader *r);

typedef struct InstructionSet {
    const char *name;
    Handler *handler;
    bool is_prefix, makes_code, crosses_lanes;
} InstructionSet;

typedef struct Id {
    uint8_t kind;
    bool declared, is_constant;
    uint32_t decorated;   /* DECORATED bits */
    uint32_t annotations; /* 1 + an index in Reader.annotations */
    uint32_t name;        /* the word offset of its OpName */
    const DataType *type;
    Visit *visit; /* where a function defined it */
    union {
        Value **scalars; /* NULL for OpConstantNull, until it is used */
        Pointer *pointer;
        DataType *defined_type;
        Label *label;
        Function *function;
        const InstructionSet *set;
        uint32_t number; /* a string's word offset, or an index in Shader.files */
    };
    union {
        Usage *usage;   /* of the variable or parameter that a pointer comes from */
        Storage *table; /* a constant's, for all the variables that only ever hold it */
        uint32_t file;  /* a string's: 1 + the index of the file that it names */
    };
} Id;

typedef struct Annotation {
    uint32_t next, member, value;
    Decoration decoration;
} Annotation;

typedef struct DescriptorUse {
    Instr *instr;
    uint32_t resource; /* in order of first use */
} DescriptorUse;

typedef Value *ScalarFunction(Reader *r, Value **x);

typedef enum RowFlag {
    ROW_TYPED = 1 << 0,
    ROW_RESULT = 1 << 1,
    ROW_VALUE = ROW_TYPED | ROW_RESULT,
    ROW_GLOBAL = 1 << 2,   /* may stand outside functions */
    ROW_BODY = 1 << 3,     /* may stand in a block */
    ROW_SPEC = 1 << 4,     /* may be the operation of OpSpecConstantOp */
    ROW_NO_CODE = 1 << 5,  /* leaves its block empty */
    ROW_ENDS = 1 << 6,     /* ends its block */
    ROW_FRAGMENT = 1 << 7, /* for fragment shaders only */
    ROW_SUBGROUP = 1 << 8, /* other lanes can tell whether this one takes part */
} RowFlag;

/* An operation on each component. The signature has a letter for the result, a colon, and one for each
 * operand: f, i for floats and integers of one width; h, as f but not 64 bits; F, I of any width; b. */
typedef struct Componentwise {
    const char *signature;
    uint8_t op;
    bool swaps, negates;
    ScalarFunction *function; /* if not NULL, in place of `op` */
} Componentwise;

/* A row of instructions.def. */
typedef struct Row {
    Handler *handler;
    uint16_t flags;
    uint8_t detail; /* the handler's own */
} Row;

struct Reader {
    Builder builder; /* first, so that its callback finds the rest */
    Shader *shader;
    Context *context;
    Arena *arena;
    const uint32_t *module;
    uint32_t size, bound;
    Id *ids;
    uint64_t work;     /* steps, held to MAX_WORK */
    size_t byte_limit; /* for Context.bytes_held */

    /* The instruction in hand. */
    const uint32_t *words;
    uint32_t at, length, opcode;
    const Row *row;
    const DataType *type; /* the result's */
    Id result;

    uint32_t entry_points; /* passed so far, in a walk over them */
    uint32_t entry_at, entry_id;
    uint32_t size_ids[3], size_built_in; /* ids that give the workgroup size, or 0 */
    VEC(uint32_t) fast_math_defaults;    /* word offsets */
    uint16_t float_flags[3];             /* InstrFlags for 16, 32 and 64 bits */
    bool captures;                       /* the Xfb execution mode */
    bool vulkan_memory_model;
    bool allows_shared_blocks, has_shared_blocks; /* workgroup variables with explicit layouts */
    bool demotion_shows; /* a demoted lane that ran on could loop for ever, stray, or be seen by others */
    VEC(Annotation) annotations;
    VEC(GlobalVariable *) globals;
    VEC(uint32_t) calls;            /* word offsets */
    VEC(const Usage *) usages;      /* for each builder variable; may be NULL */
    VEC(uint32_t) live_variables;   /* builder variables, to be dropped when their function ends */
    VEC(DescriptorUse) descriptors; /* to be renumbered */
    VEC(Value *) invariant_outputs; /* what is stored to them */
    uint32_t source_file;           /* the one whose text is being put together */
    Buffer source_text;
    VEC(GlobalVariable *) bound_variables;
    RootSet handle_roots;
    FoundRoots found_roots;
    uint32_t buffer_roots; /* how many have numbers */
    bool missed_roots;     /* an access in a loop lacks one, so the module must be read again */

    Function *function; /* being scanned */
    Label *block;       /* being scanned or translated */
    Visit *visit;
    VEC(Visit *) dominators; /* of `visit`, by depth */
    struct Control *control;
};

/* errors.c */

typedef enum NameKind {
    NAMES_Op,
    NAMES_Capability,
    NAMES_ExecutionModel,
    NAMES_ExecutionMode,
    NAMES_StorageClass,
    NAMES_BuiltIn,
    NAMES_Dim,
    NAMES_ImageFormat,
} NameKind;

const char *spv_name(Reader *r, NameKind kind, uint32_t number);
/* Fails, naming the instruction in hand. */
_Noreturn void spv_fail(Reader *r, Status status, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void spv_refuse(Reader *r, const char *what, NameKind kind, uint32_t number);

static inline void spv_require(Reader *r, bool condition, const char *problem)
{
    if (!condition)
        spv_fail(r, STATUS_INVALID, "%s", problem);
}

/* Counts steps whose number the size of the module does not bound. */
static inline void spv_spend(Reader *r, uint64_t steps)
{
    r->work += steps;
    if (r->work > MAX_WORK || r->shader->value_count > MAX_VALUES || r->context->bytes_held > r->byte_limit)
        spv_fail(r, STATUS_LIMIT, "the shader grows too large as it is inlined and split into scalars");
}

/* Takes up the instruction at a word offset, whose length has been checked. */
static inline void spv_seek(Reader *r, uint32_t at)
{
    r->at = at;
    r->words = r->module + at;
    r->length = r->words[0] >> SpvWordCountShift;
    r->opcode = r->words[0] & SpvOpCodeMask;
}

static inline uint32_t spv_word(Reader *r, uint32_t operand)
{
    spv_require(r, operand < r->length, "too few operands");
    return r->words[operand];
}

static inline Id *spv_id(Reader *r, uint32_t id)
{
    if (!id || id >= r->bound)
        spv_fail(r, STATUS_INVALID, "%%%u is outside the module's id bound", id);
    return &r->ids[id];
}

/* A scalar or a vector. */
static inline bool spv_is_vector(const DataType *type, TypeKind base, uint32_t length)
{
    return type->base == base && type->length == length;
}

static inline bool spv_is_handle(const DataType *type)
{
    return type->kind == TYPE_IMAGE || type->kind == TYPE_SAMPLER || type->kind == TYPE_SAMPLED_IMAGE;
}

static inline const DataType *spv_image_type(const DataType *type)
{
    return type->kind == TYPE_SAMPLED_IMAGE ? type->element : type;
}

/* instructions.c */

const Row *spv_row(uint32_t opcode); /* NULL for one that is not supported */
void spv_translate(Reader *r, const Row *row);
/* The InstrFlags that float controls ask of the instruction in hand, when it works on `type`. */
uint16_t spv_float_flags(Reader *r, const DataType *type);
/* Says that RelaxedPrecision on the result applies to all that is built for it from here on. */
void spv_relax(Reader *r);

/* operands.c: an `operand` is the index of a word in the instruction in hand. */

const char *spv_string(Reader *r, uint32_t operand, uint32_t *next);
const char *spv_name_of(Reader *r, uint32_t id);
Id *spv_operand(Reader *r, uint32_t operand); /* a value, pointer or handle that dominates */
Id *spv_of_kind(Reader *r, uint32_t operand, IdKind kind);
const DataType *spv_type(Reader *r, uint32_t operand);
Value **spv_scalars(Reader *r, Id *id);
Value **spv_value(Reader *r, uint32_t operand, const DataType *type);
Value **spv_vector(Reader *r, uint32_t operand, TypeKind base, uint32_t length);
Value *spv_integer(Reader *r, uint32_t operand, IrOp extend); /* a scalar, made 32 bits wide */
Id *spv_constant_id(Reader *r, uint32_t number);
uint32_t spv_constant(Reader *r, uint32_t number);
Value **spv_new_scalars(Reader *r, const DataType *type);
Value **spv_result(Reader *r); /* for the handler to fill in */
Value **spv_vector_result(Reader *r, TypeKind base, uint32_t length);
void spv_define(Reader *r, uint32_t number, const Id *as);

/* decorations.c */

/* An id's own decorations; those of a struct's members go into `members`. */
Decorations spv_decorations(Reader *r, uint32_t id, Member *members, uint32_t member_count);

/* types.c */

bool spv_same_shape(Reader *r, const DataType *a, const DataType *b);
void spv_require_value(Reader *r, const DataType *type);    /* that it can be split into scalars */
const uint8_t *spv_widths(Reader *r, const DataType *type); /* of each of a value's scalars */

/* modes.c */

void spv_finish_modes(Reader *r);
uint16_t spv_fast_math_flags(uint32_t mode); /* the InstrFlags for an FPFastMathMode */

/* scan.c */

void spv_scan(Reader *r, const Row *row); /* an instruction from OpFunction to OpFunctionEnd */
void spv_finish_scan(Reader *r);
Usage *spv_usage_set(Usage *usage);

/* control.c */

void spv_translate_entry(Reader *r, Function *entry);
bool spv_loop_writes(Builder *b, const Construct *loop, uint32_t variable);

/* arithmetic.c */

Handler spv_arithmetic;
void spv_componentwise(Reader *r, const Componentwise *operation, uint32_t first_operand);

/* matrices.c */

Value *spv_dot(Reader *r, Value *const *x, uint32_t x_step, Value *const *y, uint32_t count);
void spv_determinant(Reader *r);
void spv_inverse(Reader *r);

/* pointers.c */

const Pointer *spv_pointer(Reader *r, uint32_t operand);
void spv_locate_shared(Reader *r, Pointer *pointer); /* from a workgroup variable to its offset */
/* Loads into `data`, or stores from it. */
void spv_access(Reader *r, const Pointer *pointer, Value **data, bool store);

/* pointer_values.c */

Value *spv_pointer_bits(Reader *r, const Id *id);
const Pointer *spv_pointer_from_bits(Reader *r, Id *id);

/* handle_values.c */

void spv_handle_scalars(Reader *r, const DataType *type, const Pointer *handle, Value **scalars);
Pointer *spv_handle_from_scalars(Reader *r, const DataType *type, Value *const *scalars);

/* roots.c */

typedef struct RootVisit {
    void (*access)(Reader *r, const Pointer *pointer, Value **values, const void *data);
    const void *data;
    uint32_t result_count; /* how many of the values it writes: all or none */
    const uint8_t *widths; /* theirs; needed only if the pointer has a choice */
    bool needs_quads;      /* it takes derivatives, and writes nothing */
} RootVisit;

/* The number of the pointer's root, for a value of the pointer type with that id, or with 0 for a handle. */
Value *spv_name_root(Reader *r, const Pointer *pointer, uint32_t pointer_type);
const RootChoice *spv_choose_among(Reader *r, RootSet *set, Value *number);
void spv_recall_roots(Reader *r); /* those in `found_roots`, from an earlier reading */
/* Makes an access through each root that the pointer may have, for the lanes that mean that one. */
void spv_visit_roots(Reader *r, const Pointer *pointer, RootVisit visit, Value **results);

/* own_variables.c: Function, Private, Input and Output variables. */

/* Builder variables, undefined here, that last until their function returns. Returns the first. */
uint32_t spv_new_variables(Reader *r, const DataType *type);
void spv_clear_variables(Reader *r, uint32_t first, const DataType *type);
uint32_t spv_new_variable(Reader *r, unsigned bits, const Usage *usage);
Storage *spv_new_storage(Reader *r, uint32_t id, const DataType *type, uint32_t initializer);
Storage *spv_new_input(Reader *r, const DataType *type, const Port *ports);
void spv_access_own(Reader *r, const Pointer *pointer, Value **data, bool store, const SampleSite *site);

/* memory.c */

typedef struct Access {
    uint16_t flags;
    uint32_t align; /* 0 unless the instruction states it */
} Access;

void spv_access_memory(Reader *r, const Pointer *pointer, Value **data, bool store, Access access);
/* Fills in all of a memory instruction but its data, in `srcs[0]` and `srcs[1]`. */
InstrTemplate spv_address(Reader *r, const Pointer *pointer, IrOp op, Value **srcs);
uint16_t spv_memory_flags(const Pointer *pointer, bool store);
/* Finishes a load or store of a scalar or vector, whose components lie `step` apart in `data`. A store's
 * data is added to `srcs`. Booleans take 32 bits. */
void spv_move_vector(Reader *r, InstrTemplate *tmpl, Value **srcs, Type type, Value **data, uint32_t step);
void spv_enter_member(Reader *r, Pointer *pointer, uint32_t index);
uint32_t spv_enter_element(Reader *r, Pointer *pointer); /* the first one; returns the stride */
uint32_t spv_block_size(Reader *r, const DataType *type);
void spv_place_shared(Reader *r, GlobalVariable *variable);
void spv_zero_shared(Reader *r);

/* resources.c */

void spv_declare_resource(Reader *r, GlobalVariable *variable, const DataType *element, Space space);
Value *spv_descriptor(Reader *r, const Pointer *pointer, bool sampler, bool written);
void spv_finish_resources(Reader *r);

/* atomics.c */

Scope spv_scope(Reader *r, uint32_t operand);
void spv_barrier(Reader *r, Scope execution, Scope scope, unsigned order, unsigned spaces);

/* ports.c */

void spv_begin_ports(Reader *r);
void spv_finish_ports(Reader *r);
/* Fails unless the operand points to an input of the result's type, in a fragment shader. */
const Pointer *spv_interpolant(Reader *r, uint32_t operand);
Value *spv_barycentrics(Reader *r, bool linear, const SampleSite *site);
Value *spv_read_port(Reader *r, const Port *port, unsigned bits, const SampleSite *site);

/* built_ins.c */

Value *spv_built_in(Reader *r, uint32_t number, unsigned component);
void spv_clock_result(Reader *r, Scope scope);
Value *spv_wave_size(Reader *r);

/* subgroups.c */

enum { BALLOT_WORDS = 4 };

Value *spv_lane_mask(Reader *r, uint32_t built_in, unsigned index);
void spv_build_ballot(Reader *r, Value *vote, Value **words);
Value *spv_ballot_has(Reader *r, Value *const *words, Value *lane);

/* images.c */

/* A load, store or atomic of the texel; `data` and `expected` may be NULL. */
Value *spv_access_texel(Reader *r, const Pointer *pointer, InstrTemplate tmpl, Value *data, Value *expected);

/* extended.c, and the handlers of its sets: glsl.c, amd_extensions.c and debug_lines.c */

enum { EXTENDED_OPERANDS = 5 }; /* the word of an OpExtInst's first operand */

const InstructionSet *spv_instruction_set(Reader *r); /* of the OpExtInst in hand */
Handler spv_glsl, spv_amd_trinary_minmax, spv_amd_ballot, spv_amd_gcn, spv_amd_vertex_parameter,
    spv_debug_info;

/* invariance.c */

void spv_mark_invariant(Reader *r);

/* The handlers. */
#define INSTRUCTION(opcode, flags, handler, detail) HANDLER(handler)
#define HANDLER(handler) Handler spv_##handler; /* NOLINT(readability-redundant-declaration) */
#include "spirv/instructions.def"
#undef HANDLER
#undef INSTRUCTION

#endif
