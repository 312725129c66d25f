/* Edges and constructs follow from the kinds of the blocks, in order, as brackets nest. */
#include "ir/structure.h"

static void expect(Shader *shader, const Block *block, bool condition, const char *what)
{
    if (!condition)
        fail(shader->context, STATUS_INVALID, "block %u: %s", block->index, what);
}

static void open_construct(Shader *shader, Block *block)
{
    Block *before = block->prev;
    Construct *construct = NEW(shader->graph, Construct);
    construct->parent = before->within;
    construct->before = before;
    construct->first = block;
    construct->is_loop = block->kind == BLOCK_HEADER;
    construct->hint = construct->is_loop ? HINT_NONE : (uint8_t)before->last->imm.branch.hint;
    construct->index = shader->construct_count++;
    block->construct = block->within = construct;
    block->loop_depth += construct->is_loop;
    ir_add_edge(shader, CFG_LOGICAL, before, block);
}

static void close_construct(Block *block)
{
    Construct *construct = block->construct;
    construct->after = block;
    block->within = construct->parent;
    block->in_else = construct->before->in_else;
    block->loop_depth = construct->before->loop_depth;
}

static void link_exit(Shader *shader, Block *exit)
{
    Construct *loop = exit->construct;
    ir_add_edge(shader, CFG_LOGICAL, exit->prev, loop->first);
    for (Block *block = loop->first->next; block != exit; block = block->next) {
        if (block->within != loop)
            block = block->construct->after;
        else if (block->kind == BLOCK_BREAK)
            ir_add_edge(shader, CFG_LOGICAL, block, exit);
    }
    expect(shader, exit, exit->edges[CFG_LOGICAL].preds.count, "the loop has no break");
}

static IrOp terminator_before(const Block *block)
{
    if (block->kind == BLOCK_THEN)
        return IR_IF;
    return block->kind == BLOCK_BREAK ? IR_BREAK_IF : IR_JUMP;
}

void ir_link_block(Shader *shader, Block *block)
{
    Block *prev = block->prev;
    Construct *open = prev->within;
    expect(shader, block, prev->last && prev->last->op == terminator_before(block),
           "it cannot follow that terminator");
    expect(shader, block, (prev->kind == BLOCK_BREAK) == (block->kind == BLOCK_STAY),
           "a stay block must follow a break block");
    block->construct = block->within = open;
    block->loop_depth = prev->loop_depth;
    switch (block->kind) {
    case BLOCK_THEN:
    case BLOCK_HEADER:
        open_construct(shader, block);
        break;
    case BLOCK_ELSE:
        expect(shader, block, open && !open->is_loop && !open->second, "an else with no if");
        open->second = block;
        block->in_else = true;
        ir_add_edge(shader, CFG_LOGICAL, open->before, block);
        break;
    case BLOCK_MERGE:
        expect(shader, block, open && open->second, "a merge with no if and else");
        ir_add_edge(shader, CFG_LOGICAL, open->second->prev, block);
        ir_add_edge(shader, CFG_LOGICAL, prev, block);
        close_construct(block);
        break;
    case BLOCK_BREAK:
    case BLOCK_STAY:
        expect(shader, block, open && open->is_loop, "a break must stand at the top level of a loop");
        ir_add_edge(shader, CFG_LOGICAL, block->kind == BLOCK_BREAK ? prev : prev->prev, block);
        break;
    case BLOCK_EXIT:
        expect(shader, block, open && open->is_loop, "an exit with no loop");
        link_exit(shader, block);
        close_construct(block);
        break;
    default:
        expect(shader, block, false, "only the entry is a plain block");
    }
}

void ir_link_structure(Shader *shader)
{
    expect(shader, shader->first, shader->first->kind == BLOCK_PLAIN, "the entry must be a plain block");
    for (Block *block = shader->first->next; block; block = block->next)
        ir_link_block(shader, block);
    const Block *last = shader->last;
    expect(shader, last, !last->within, "a construct is left open");
    expect(shader, last, last->last && last->last->op == IR_END, "the last block must finish with `end`");
}
