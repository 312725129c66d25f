/* The rules of lists, edges, constructs, use chains and dominance. Each stage relies only on what the
 * stages before it have shown. */
#include "ir/validate.h"

typedef struct Definition {
    const Value *value;
    uint32_t position; /* of its instruction, in program order */
    uint32_t uses;
} Definition;

_Noreturn void validator_fail(const Validator *v, const char *rule)
{
    Context *context = v->shader->context;
    Buffer place = {.arena = &context->arena};
    buffer_text(&place, "");
    if (v->block)
        buffer_printf(&place, " in b%u", v->block->index);
    if (v->instr) {
        buffer_text(&place, " at `");
        ir_print_instr(v->shader, v->instr, &place);
        buffer_text(&place, "`");
    }
    fail(context, v->status, "%s%.300s, %s", rule, place.data, v->when);
}

static void look_at(Validator *v, const Block *block, const Instr *instr)
{
    v->block = block;
    v->instr = instr;
}

static unsigned successor_count(const Block *block, Cfg cfg)
{
    return (block->edges[cfg].succs[0] != NULL) + (block->edges[cfg].succs[1] != NULL);
}

static void check_instruction_list(Validator *v, const Block *block)
{
    const Shader *shader = v->shader;
    unsigned op_count = IR_OP_COUNT + (shader->machine ? shader->machine->op_count : 0);
    const Instr *previous = NULL;
    IR_FOR_INSTRS (instr, block) {
        look_at(v, block, NULL);
        require(v, instr->op < op_count, "an opcode is out of range");
        look_at(v, block, instr);
        require(v, instr->block == block && instr->prev == previous, "the instruction list is broken");
        require(v, instr->location <= shader->locations.count, "the source location is out of range");
        require(v, instr->op != IR_PHI || !previous || previous->op == IR_PHI,
                "a phi follows another instruction");
        if (!shader->allocated)
            require(v, !(ir_op_flags(shader, instr) & OP_TERMINATOR) || !instr->next,
                    "a terminator is not last in its block");
        previous = instr;
    }
    look_at(v, block, NULL);
    require(v, block->last == previous, "the instruction list is broken");
    require(v, previous && ir_op_flags(shader, previous) & OP_TERMINATOR, "the block has no terminator");
}

/* Returns the blocks by index. */
static const Block **check_lists(Validator *v)
{
    const Shader *shader = v->shader;
    const Block **blocks = NEW_ARRAY(&shader->context->scratch, const Block *, shader->block_count);
    const Block *previous = NULL;
    IR_FOR_BLOCKS (block, shader) {
        look_at(v, block, NULL);
        require(v, block->prev == previous && (block->next || block == shader->last),
                "the block list is broken");
        require(v, block->index < shader->block_count && (!previous || block->index > previous->index),
                "blocks are not numbered in list order");
        blocks[block->index] = previous = block;
        check_instruction_list(v, block);
    }
    return blocks;
}

static void check_edges(Validator *v, const Block **blocks, Cfg cfg)
{
    const Shader *shader = v->shader;
    /* For each block, a bit for each successor that has listed it as a predecessor. */
    uint8_t *answered = NEW_ARRAY(&shader->context->scratch, uint8_t, shader->block_count);
    IR_FOR_BLOCKS (block, shader) {
        look_at(v, block, NULL);
        const Edges *edges = &block->edges[cfg];
        bool entered = false;
        for (uint32_t i = 0; i < edges->preds.count; i++) {
            const Block *pred = edges->preds.items[i];
            require(v, pred->index < shader->block_count && blocks[pred->index] == pred,
                    "a predecessor is not in the shader");
            unsigned which = pred->edges[cfg].succs[0] != block;
            require(v, pred->edges[cfg].succs[which] == block && !(answered[pred->index] >> which & 1),
                    "a predecessor does not lead to the block");
            answered[pred->index] |= (uint8_t)(1U << which);
            require(v, shader->allocated || edges->preds.count < 2 || successor_count(pred, cfg) < 2,
                    "a critical edge leads to the block");
            entered |= pred->index < block->index && (!pred->prev || pred->edges[cfg].preds.count);
        }
        bool outside = shader->machine && cfg == CFG_LOGICAL && !edges->preds.count && !edges->succs[0];
        require(v, block->prev ? entered || outside || shader->allocated : !edges->preds.count,
                block->prev ? "no earlier block leads to the block" : "the entry block has a predecessor");
    }
    IR_FOR_BLOCKS (block, shader) {
        look_at(v, block, NULL);
        require(v, answered[block->index] == low_mask(successor_count(block, cfg)),
                "a successor does not list the block as a predecessor");
    }
}

static void check_branches(Validator *v, Cfg cfg)
{
    ir_find_dominators(v->shader, cfg);
    IR_FOR_BLOCKS (block, v->shader) {
        look_at(v, block, block->last);
        unsigned count = successor_count(block, cfg), op = block->last->op;
        for (unsigned i = 0; i < count; i++) {
            const Block *succ = block->edges[cfg].succs[i];
            require(v, succ->index > block->index || ir_dominates(succ, block, cfg),
                    "an edge leads back to a block that is no loop header");
        }
        if (op < IR_OP_COUNT && (cfg == CFG_LINEAR || !v->shader->machine))
            require(v,
                    count == (op == IR_END    ? 0
                              : op == IR_JUMP ? 1
                                              : 2),
                    "the terminator does not match the successors");
    }
}

static bool leads_to(const Block *block, IrOp terminator, unsigned which, const Block *succ)
{
    return block && block->last->op == terminator && block->edges[CFG_LOGICAL].succs[which] == succ;
}

/* Whether the block starts as its kind says, with `open` the innermost construct before it. */
static bool fits_kind(const Block *block, const Construct *open)
{
    const Construct *own = block->construct;
    const Block *prev = block->prev;
    Block *const *preds = block->edges[CFG_LOGICAL].preds.items;
    uint32_t count = block->edges[CFG_LOGICAL].preds.count;
    if (block->kind == BLOCK_PLAIN || !prev || !own)
        return block->kind == BLOCK_PLAIN && !prev;
    if (own->is_loop != (block->kind >= BLOCK_HEADER))
        return false;
    if (block->kind == BLOCK_THEN || block->kind == BLOCK_HEADER)
        return own->parent == open && own->before == prev && own->first == block && preds[0] == prev &&
               count == 1U + own->is_loop && leads_to(prev, own->is_loop ? IR_JUMP : IR_IF, 0, block);
    if (own != open)
        return false;
    switch (block->kind) {
    case BLOCK_ELSE:
        return own->second == block && leads_to(own->before, IR_IF, 1, block);
    case BLOCK_MERGE:
        return own->after == block && own->second && count == 2 && preds[0] == own->second->prev &&
               preds[1] == prev;
    case BLOCK_BREAK:
        return leads_to(prev, IR_BREAK_IF, 0, block) && leads_to(block, IR_JUMP, 0, own->after);
    case BLOCK_STAY:
        return prev->kind == BLOCK_BREAK && leads_to(prev->prev, IR_BREAK_IF, 1, block);
    default:
        for (uint32_t i = 0; i < count; i++) {
            if (preds[i]->kind != BLOCK_BREAK || preds[i]->construct != own)
                return false;
        }
        return own->after == block && leads_to(prev, IR_JUMP, 0, own->first);
    }
}

static void check_structure(Validator *v)
{
    const Construct *open = NULL;
    unsigned loop_depth = 0;
    IR_FOR_BLOCKS (block, v->shader) {
        look_at(v, block, NULL);
        require(v, fits_kind(block, open), "the block's edges or construct do not match its kind");
        require(v, block->kind != BLOCK_BREAK || block->first == block->last,
                "a break block holds more than its jump");
        if (block->kind == BLOCK_THEN || block->kind == BLOCK_HEADER)
            open = block->construct;
        else if (block->kind == BLOCK_MERGE || block->kind == BLOCK_EXIT)
            open = block->construct->parent;
        loop_depth += block->kind == BLOCK_HEADER;
        loop_depth -= block->kind == BLOCK_EXIT;
        require(v, block->within == open && block->loop_depth == loop_depth,
                "the block's nesting is recorded wrongly");
        require(v, (block->last->op == IR_END) == !block->next, "`end` ends the last block, and no other");
    }
    require(v, !open, "a construct is not closed");
}

static Definition *find_definitions(Validator *v)
{
    const Shader *shader = v->shader;
    Definition *definitions = NEW_ARRAY(&shader->context->scratch, Definition, shader->value_count);
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            look_at(v, block, instr);
            IR_FOR_DESTS (dest, instr) {
                require(v, dest->def == instr, "a destination names another instruction");
                require(v, dest->id < shader->value_count && !definitions[dest->id].value,
                        "a value's id is out of range, or not its own");
                require(v,
                        shader->machine ? dest->cls && dest->cls < shader->machine->class_count : !dest->cls,
                        "a value has a register class in machine code, and only there");
                definitions[dest->id] = (Definition){dest, position, 0};
            }
            position++;
        }
    }
    return definitions;
}

static bool is_pinned(const Shader *shader, const Value *value)
{
    return shader->machine && shader->machine->classes[value->cls].pinned;
}

static void check_graph_membership(const Validator *v, const Value *value, const Block *block)
{
    if (!is_pinned(v->shader, value) && block->prev)
        require(v, block->edges[ir_value_cfg(v->shader, value)].preds.count,
                "a per-lane value is touched outside the logical graph");
}

/* The source is read in `block`, by the instruction at `position`. */
static void check_use(const Validator *v, Definition *definitions, const Src *src, const Block *block,
                      uint32_t position)
{
    const Shader *shader = v->shader;
    const Value *value = src->value;
    require(v, src->user == v->instr && (src->kind == SRC_VALUE) == (value != NULL), "a source is broken");
    if (!value)
        return;
    require(v, value->id < shader->value_count && definitions[value->id].value == value,
            "a source's definition is not in the shader");
    require(v, src->use_link && *src->use_link == src, "a source is missing from its value's uses");
    definitions[value->id].uses++;
    const Block *home = value->def->block;
    require(v, home == block || !is_pinned(shader, value), "a pinned value leaves its block");
    check_graph_membership(v, value, block);
    require(v,
            home == block ? definitions[value->id].position < position
                          : ir_dominates(home, block, ir_value_cfg(shader, value)),
            "a definition does not dominate its use");
    require(v, shader->machine || !home->within || block->index < home->within->after->index,
            "a value leaves its loop other than through a phi");
}

static void check_uses(Validator *v)
{
    const Shader *shader = v->shader;
    Definition *definitions = find_definitions(v);
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            look_at(v, block, instr);
            IR_FOR_DESTS (dest, instr)
                check_graph_membership(v, dest, block);
            Block *const *preds = NULL;
            if (instr->op == IR_PHI) {
                require(v, instr->dest_count == 1, "a phi has one destination");
                const Edges *edges = &block->edges[ir_value_cfg(shader, instr->dests)];
                require(v, instr->src_count && instr->src_count == edges->preds.count,
                        "a phi needs a source for each predecessor");
                preds = edges->preds.items;
            }
            for (uint32_t i = 0; i < instr->src_count; i++)
                check_use(v, definitions, &instr->srcs[i], preds ? preds[i] : block,
                          preds ? UINT32_MAX : position);
            position++;
        }
    }
    for (uint32_t id = 0; id < shader->value_count; id++) {
        const Value *value = definitions[id].value;
        if (!value)
            continue;
        look_at(v, value->def->block, value->def);
        for (const Src *use = value->uses; use; use = use->next_use)
            require(v, use->value == value && definitions[id].uses--,
                    "a value lists a use that is not in the shader");
    }
}

void ir_validate(Shader *shader, Status status, const char *when)
{
    ArenaMark mark = arena_mark(&shader->context->scratch);
    Validator validator = {.shader = shader, .status = status, .when = when}, *v = &validator;
    validate_declarations(v);
    const Block **blocks = check_lists(v);
    for (Cfg cfg = CFG_LOGICAL; cfg <= (shader->machine ? CFG_LINEAR : CFG_LOGICAL); cfg++) {
        check_edges(v, blocks, cfg);
        if (!shader->allocated)
            check_branches(v, cfg);
    }
    if (!shader->machine)
        check_structure(v);
    if (!shader->allocated)
        check_uses(v);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            look_at(v, block, instr);
            if (shader->machine)
                validate_machine_operands(v);
            else
                validate_generic_operands(v);
        }
    }
    arena_rewind(&shader->context->scratch, mark);
}
