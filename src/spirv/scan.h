/* What the first look at functions finds: where their blocks lie, and how their variables are used. */
#ifndef SHOAL_SPIRV_SCAN_H
#define SHOAL_SPIRV_SCAN_H

#include "spirv/reader.h"

typedef struct Label Label;
typedef struct Usage Usage;

/* What the module does to a Function or Private variable, or through a parameter. */
struct Usage {
    Usage *set;           /* union-find: arguments are joined with their parameters */
    const Function *home; /* a Private variable's is the first function that writes it */
    uint32_t id;
    uint32_t first_write, last_write; /* in `home`, by word offset; 0 if it is never written */
    uint32_t stored_constant; /* the id of the constant that every write stores to the whole of it, or 0 */
    uint32_t reads;           /* instructions that may read it, calls among them */
    /* Of a Function variable, while its function is being inlined. */
    uint32_t reads_left;
    VariableRow variables;
    bool is_parameter;
    bool indexed, written_elsewhere; /* of the whole set: by a non-constant; outside `home` */
};

struct Label {
    Function *function;
    Label *next;
    uint32_t id;
    uint32_t at, merge, terminator; /* word offsets; `merge` is 0 if there is no merge instruction */
    uint32_t phis_end;              /* after the last OpPhi, or 0 */
    uint32_t branches;              /* how many lead here, if the function has loops */
    bool has_code;                  /* more than a terminator and debug information */
    /* While the function is being inlined. The first two are numbers of calls. */
    uint32_t prepared_in, visited_in;
    uint32_t walked_in; /* the last look ahead that passed it */
    VariableRow phis;
    uint32_t idom;         /* a visit */
    struct Region *region; /* the open one that ends here */
};

struct Function {
    const DataType *result;
    VEC(uint32_t) parameters; /* word offsets */
    Label *first, *last;
    uint32_t call; /* while it is being inlined, the number of that call; else 0 */
    bool has_loops;
    bool loops_contiguous; /* each loop's blocks lie between its header and its merge block */
};

void spv_scan_function(Reader *r); /* from the OpFunction in hand to its OpFunctionEnd */
void spv_finish_scan(Reader *r);
Usage *spv_usage_set(Usage *usage);

#endif
