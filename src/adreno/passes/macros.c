/* Expands the macros for subgroup operations. Fibers talk through the shared registers that allocation
 * leaves alone: a move to one takes the value of the first active fiber, and getone branches for all others.
 */
#include "adreno/passes/flat_code.h"

static const Place shared = {CLASS_SHARED, 2, SHARED_TEMPORARY};

static Place advanced(Place place, unsigned registers)
{
    return (Place){place.cls, 2, place.at + 2 * registers};
}

static Place predicate(unsigned component)
{
    return (Place){CLASS_PREDICATE, 1, component};
}

static Instr *add(Code *code, unsigned opcode, Place dest, Place a, Place b)
{
    return adreno_add_step(code, adreno_make(code->shader, opcode, dest, a, b))->instr;
}

static void move(Code *code, Place dest, Place source)
{
    adreno_add_step(code, adreno_make_move(code->shader, dest, source));
}

static void compare(Code *code, Place dest, AdrenoCondition condition, Place a, Place b)
{
    adreno_fields(add(code, ADRENO_CMPS_S, dest, a, b))->condition = condition;
}

static void branch(Code *code, AdrenoOpcode opcode, Place condition, unsigned mods, uint32_t label)
{
    Instr *instr = adreno_make(code->shader, opcode, NO_PLACE, condition, NO_PLACE);
    if (instr->src_count)
        instr->srcs->mods = (uint16_t)mods;
    adreno_add_branch(code, instr, label,
                      opcode == ADRENO_BR || opcode == ADRENO_GETONE || opcode == ADRENO_GETLAST);
}

/* Returns the label to place after what is skipped. */
static uint32_t skip(Code *code, AdrenoOpcode opcode, Place condition, unsigned mods)
{
    uint32_t label = adreno_new_label(code);
    branch(code, opcode, condition, mods, label);
    return label;
}

static uint32_t start_loop(Code *code)
{
    uint32_t label = adreno_new_label(code);
    adreno_place_label(code, label);
    return label;
}

/* Those that are done wait after the loop while the rest, skipping to `others`, go round again. */
static void end_loop(Code *code, uint32_t start, uint32_t others)
{
    uint32_t done = skip(code, ADRENO_JUMP, NO_PLACE, 0);
    adreno_place_label(code, others);
    branch(code, ADRENO_JUMP, NO_PLACE, 0, start);
    adreno_place_label(code, done);
}

/* mask = ballot predicate */
static void expand_ballot(Code *code, const Instr *macro)
{
    unsigned words = macro->dests->type.count;
    for (unsigned i = 0; i < words; i++)
        move(code, advanced(shared, i), adreno_number(0, 2));
    uint32_t end = skip(code, ADRENO_BR, adreno_src_place(macro->srcs), macro->srcs->mods ^ MOD_NEG);
    Place mask = {CLASS_SHARED, (uint8_t)(2 * words), shared.at};
    adreno_fields(add(code, ADRENO_MOVMSK, mask, NO_PLACE, NO_PLACE))->repeat = (uint8_t)(words - 1);
    adreno_place_label(code, end);
    for (unsigned i = 0; i < words; i++)
        move(code, advanced(adreno_dest_place(macro->dests), i), advanced(shared, i));
}

/* boolean = vote predicate, with bany or ball in Fields.offset; boolean = elect */
static void expand_test(Code *code, const Instr *macro)
{
    bool votes = macro->src_count;
    move(code, adreno_dest_place(macro->dests), adreno_number(votes, 1));
    uint32_t end =
        votes ? skip(code, adreno_fields(macro)->offset, adreno_src_place(macro->srcs), macro->srcs->mods)
              : skip(code, ADRENO_GETONE, NO_PLACE, 0);
    move(code, adreno_dest_place(macro->dests), adreno_number(!votes, 1));
    adreno_place_label(code, end);
}

static void share_where(Code *code, Place value, Place condition)
{
    uint32_t end = skip(code, ADRENO_BR, condition, MOD_NEG);
    move(code, shared, value);
    adreno_place_label(code, end);
}

/* result = read value [, predicate] */
static void expand_read(Code *code, const Instr *macro)
{
    if (macro->src_count > 1)
        share_where(code, adreno_src_place(macro->srcs), adreno_src_place(&macro->srcs[1]));
    else
        move(code, shared, adreno_src_place(macro->srcs));
    move(code, adreno_dest_place(macro->dests), shared);
}

/* result, temporary = shuffle value, distance, with the shfl in Fields.offset. That takes one distance for
 * the wave and needs its source active, so all fibers go round once for each distance; p0.x says who waits.
 */
static void expand_shuffle(Code *code, const Instr *macro)
{
    Place distance = adreno_src_place(&macro->srcs[1]), temporary = adreno_dest_place(&macro->dests[1]);
    compare(code, predicate(0), ADRENO_COND_EQ, distance, distance);
    uint32_t start = start_loop(code);
    share_where(code, distance, predicate(0));
    compare(code, predicate(1), ADRENO_COND_NE, distance, shared);
    Instr *shfl = add(code, adreno_fields(macro)->offset, temporary, adreno_src_place(macro->srcs), shared);
    adreno_fields(shfl)->type = adreno_fields(macro)->type;
    uint32_t others = skip(code, ADRENO_BR, predicate(1), 0);
    compare(code, predicate(0), ADRENO_COND_NE, distance, distance);
    move(code, adreno_dest_place(macro->dests), temporary);
    adreno_place_label(code, others);
    branch(code, ADRENO_BANY, predicate(0), 0, start);
}

static void combine(Code *code, AdrenoOpcode opcode, Place dest, Place a, Place b)
{
    if (opcode == ADRENO_MULL_U && dest.units == 1)
        opcode = ADRENO_MUL_S24;
    add(code, opcode, dest, a, b);
    for (unsigned i = 0; opcode == ADRENO_MULL_U && i < 2; i++) {
        Instr *madsh = add(code, ADRENO_MADSH_M16, dest, i ? a : b, i ? b : a);
        ir_resize_srcs(code->shader, madsh, 3);
        ir_set_src_register(&madsh->srcs[2], dest.cls, dest.at, dest.units);
    }
}

/* result, temporary = scan value, identity [, cluster], with the operation in Fields.offset. One fiber at a
 * time, or the last of each eight, adds its value to a shared total, for one cluster at a time. The result is
 * the total before its turn, or the final one. */
static void expand_scan(Code *code, const Instr *macro)
{
    unsigned mode = adreno_fields(macro)->condition, total = mode & SCAN_GIVES_TOTAL;
    Place before = adreno_dest_place(&macro->dests[total]), after = adreno_dest_place(&macro->dests[!total]);
    bool clustered = macro->srcs[2].kind != SRC_UNDEF;
    uint32_t next_cluster = 0, other_clusters = 0;
    if (clustered) {
        next_cluster = start_loop(code);
        move(code, advanced(shared, 1), adreno_src_place(&macro->srcs[2]));
        compare(code, predicate(0), ADRENO_COND_NE, adreno_src_place(&macro->srcs[2]), advanced(shared, 1));
        other_clusters = skip(code, ADRENO_BR, predicate(0), 0);
    }
    move(code, shared, adreno_src_place(&macro->srcs[1]));
    uint32_t next_turn = start_loop(code), done = adreno_new_label(code);
    move(code, before, shared);
    combine(code, adreno_fields(macro)->offset, after, before, adreno_src_place(macro->srcs));
    /* getlast sends off the first eight but for their last, which is then the first active fiber. */
    if (mode & SCAN_BY_EIGHTS)
        branch(code, ADRENO_GETLAST, NO_PLACE, 0, done);
    move(code, shared, after);
    branch(code, ADRENO_GETONE, NO_PLACE, 0, next_turn);
    adreno_place_label(code, done);
    if (total)
        move(code, after, shared);
    if (clustered)
        end_loop(code, next_cluster, other_clusters);
}

void adreno_expand_macro(Code *code, const Instr *macro)
{
    static void (*const expanders[MACRO_END - MACRO_BALLOT])(Code *, const Instr *) = {
        expand_ballot, expand_test, expand_test, expand_read, expand_shuffle, expand_scan};
    ENSURE(code->shader->context, adreno_opcode(macro) >= MACRO_BALLOT && adreno_opcode(macro) < MACRO_END);
    expanders[adreno_opcode(macro) - MACRO_BALLOT](code, macro);
}
