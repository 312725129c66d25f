/* One run of a shader on made-up inputs. The same Inputs always give the same run. */
#ifndef SHOAL_CLI_VERIFY_TRIAL_H
#define SHOAL_CLI_VERIFY_TRIAL_H

#include "cli/cli.h"
#include "sim/interpreter/analysis.h"

enum { MAX_PARAMETERS = 256 };

/* An integer in the push constants or a uniform buffer. These are sizes, strides and modes, which decide
 * whether a run stays in bounds, so they are searched for. */
typedef struct Parameter {
    uint64_t key; /* where it lies */
    uint32_t value;
} Parameter;

typedef struct Inputs {
    uint64_t seed;
    uint32_t usual;         /* the value of a parameter that is not listed */
    uint32_t integer_limit; /* integers in other memory and in inputs lie below it; 0 for no limit */
    bool positive;          /* floats are */
    uint32_t groups;
    uint32_t parameter_count; /* a run lists those that it reads */
    Parameter parameters[MAX_PARAMETERS];
} Inputs;

/* What stays the same from one trial of a shader to the next. */
typedef struct Subject {
    const Shader *shader; /* as the module has it */
    const Program *reference;
    const struct Lowering *lowering; /* of the target; NULL for the interpreter */
    uint64_t step_limit;
} Subject;

/* What a run leaves behind, apart from memory. */
typedef struct Results {
    Outputs outputs[MAX_LANES];
    bool discarded[MAX_LANES];
} Results;

typedef struct Trial {
    const Subject *subject;
    Inputs inputs;
    Device device;
    Launch launch;
    VertexBatch vertices;
    FragmentBatch fragments;
    Primitive primitive;
    Outputs corners[3];
    uint32_t lanes;       /* of the batch; 0 for a dispatch */
    uint64_t pointees[8]; /* the buffers that addresses in the inputs point to */
    uint32_t pointers_made;
    uint8_t *uses; /* by value id, what a load's result is used as, once that is known */
    Analysis analysis;
    Results expected, actual;
    uint8_t **expected_memory; /* by region */
} Trial;

uint64_t scramble(uint64_t seed, uint64_t key);

/* inputs.c: makes the resources and stage inputs, in the context's arena. */
Trial *trial_new(Context *context, const Subject *subject, const Inputs *inputs);
uint64_t trial_supply(void *user, const Instr *load, unsigned component, const uint8_t *bytes);

/* trial.c: both return the status of the run, with the reason in the context's message. The reference runs
 * first; the other run starts from the memory that the reference started from. */
Status trial_run_reference(Trial *trial, bool inexact);
Status trial_run_program(Trial *trial, const Program *program);
/* The first result beyond its error bound, in words, or NULL. */
const char *trial_difference(Trial *trial);

enum { MAX_KEPT = 6 };

typedef struct Search {
    Inputs kept[MAX_KEPT]; /* the last reaches the most; each of the others, something that it does not */
    uint32_t count, blocks_reached;
    char reason[512]; /* if none is kept, why */
} Search;

/* search.c: `trials` sets the effort. */
Search *search_inputs(Context *context, const Subject *subject, uint64_t seed, uint64_t trials);

#endif
