/* The structurizer: from SPIR-V's control flow to the IR's ifs and loops, in one pass, with no recursion.
 *
 * A Region is anything that lanes can jump to the end of: a selection, a loop, its body, a case, a call.
 * Lanes that have jumped are still active in the IR, and wait for their goal. The Flow sorts the active
 * lanes into groups by goal, each with a boolean that is true in its lanes. Before code is built for the
 * group that is running, spv_guard() gets rid of the others: by break_if if they are leaving the loop,
 * and otherwise by opening an `if`, which stays open until the lanes on its other side are needed:
 *
 *     if (c) { A; return; }  B            if (c) { A } else { B }
 *     loop { if (c) { A; break; }  B }    loop { if (c) { A }  break_if c  B }
 *     the same, after very many breaks    loop { if (c) { A } else { B }  break_if c }
 *
 * Waiting lanes run no code, so a phi can be a variable that is written on each edge. */
#ifndef SHOAL_SPIRV_CONTROL_H
#define SHOAL_SPIRV_CONTROL_H

#include "spirv/scan.h"

typedef struct Region Region;

typedef enum RegionKind {
    REGION_MERGE,     /* goes on at its label */
    REGION_FIRST_ARM, /* no lane jumps here: it goes on with the second arm, at `next` */
    REGION_CASE,      /* goes on at its label with the lanes that match */
    REGION_BACK_EDGE,
    REGION_LOOP,
    REGION_CALL,
} RegionKind;

typedef struct Case {
    Value *selector;
    VEC(uint64_t) literals;
    const struct Switch *defaults; /* the switch, if this is its default */
    bool is_certain;               /* all lanes that come this far enter it */
    bool open;                     /* the case that falls through to it has begun */
    Region *falls_to, *from;       /* the cases after and before it in a chain */
    Value *entered;                /* true in the lanes that ran it */
} Case;

typedef struct Loop {
    const Function *function;
    uint32_t call; /* its number */
    uint32_t header_at, merge_at;
    /* Two builder variables say which lanes left it to return, and to end the invocation. */
    uint32_t first_escape;
    Region *escapes[2]; /* their goals */
    bool breaks;
    bool funnels;         /* lanes that leave wait for one last break_if, at its end */
    uint32_t break_count; /* of its break_ifs */
    uint64_t work_before; /* Reader.work when it began */
} Loop;

typedef struct Call {
    Function *function;
    VariableRow result;
    uint32_t live_rows; /* how many Reader.live_rows were the callers' */
    const Block *start; /* the IR block in which it began */
    Region *caller;
    Label *block; /* the caller's */
    uint32_t visit, at, location;
} Call;

struct Region {
    RegionKind kind;
    uint32_t depth;
    uint32_t ifs; /* how many were open when it began */
    Region *parent;
    Label *label;
    Region *hidden; /* an outer one that ends at the same label */
    union {
        Label *next;
        Case choice;
        struct {
            Loop loop;
            Region *outer_loop;
        };
        Call call;
    };
};

typedef struct Lanes {
    Region *goal; /* NULL for the running ones */
    Value *mask;
} Lanes;

/* Valid SPIR-V has at most nine goals at once. With no group, the code is unreachable. */
enum { MAX_GROUPS = 10 };

typedef struct Flow {
    unsigned count;
    Lanes groups[MAX_GROUPS];
} Flow;

typedef struct OpenIf {
    Value *condition;
    bool in_else;
    Flow other; /* the lanes on the side that is not being built */
} OpenIf;

typedef struct Control {
    Flow flow;
    VEC(OpenIf) ifs;
    VEC(const Region *) loops_by_construct;
    Region *region, *loop, *call, *entry; /* the innermost of each */
    Region *spare;
    uint32_t calls, loops, walks;
    uint32_t next; /* the word offset to go on from in Reader.block */
    ConstructHint hint;
} Control;

/* flow.c */

void spv_guard(Reader *r);
void spv_guard_block(Reader *r);                    /* the same, before a block that has code */
void spv_check_goal(Reader *r, const Region *goal); /* that a branch may lead there */
/* Sends the running lanes to a goal; with NULL they are gone. */
void spv_send(Reader *r, Region *goal);
/* Parts the running lanes, which must be the only ones. A NULL goal keeps that part running. */
void spv_split(Reader *r, Value *condition, Region *if_true, Region *if_false);
/* Closes the ifs that earlier jumps in the innermost region left open, if they have piled up. */
void spv_limit_open_ifs(Reader *r);
void spv_open_if(Reader *r, Value *condition);
void spv_close_ifs(Reader *r, uint32_t keep);
void spv_begin_second_arm(Reader *r, const Region *first_arm);
/* With no lane running, sets running those that wait for the region. Returns whether there are any. */
bool spv_arrive(Reader *r, Region *region);
void spv_begin_loop(Reader *r, Region *region, ConstructHint hint);
void spv_end_loop(Reader *r, Region *region);
bool spv_loop_writes(Builder *b, const Construct *construct, uint32_t tag);

/* control.c */

void spv_translate_entry(Reader *r, Function *entry);
Label *spv_label(Reader *r, uint32_t operand);
Region *spv_new_region(Reader *r, RegionKind kind, Label *label); /* the caller fills in its kind's part */
void spv_push_region(Reader *r, Region *region);
/* Notes a way from the block in hand to `to`, and writes the phis there as for an edge from `from`. */
void spv_take_edge(Reader *r, const Label *from, Label *to);
void spv_resume_visit(Reader *r, uint32_t visit);
void spv_enter(Reader *r, Label *label); /* to translate it; spv_go_to() may instead jump to a goal */
void spv_go_to(Reader *r, Label *label);
/* Where the blocks from `label` on leave their region, not counting ways out of inner constructs; or NULL.
 * If they run in a circle, a block of that circle. */
Label *spv_end_of(Reader *r, Label *label);
/* Starts the selection that the block in hand heads, if any, and returns its merge block. */
Label *spv_begin_selection(Reader *r);

/* switches.c */

void spv_begin_case(Reader *r, Region *region);

/* calls.c */

void spv_begin_call(Reader *r, Function *function);
void spv_end_call(Reader *r, const Call *call, bool returns);
void spv_demote_if(Reader *r, Value *condition);
void spv_set_result(Reader *r); /* for the OpReturn or OpReturnValue in hand */

#endif
