/* Random structured programs for the toy machine. */
#include "toy_machine.h"

enum { MOST_PHIS = 12 };

typedef struct Generator {
    Shader *shader;
    uint64_t state;
    bool undefined;
    unsigned memory; /* how far back operands are drawn from, which sets the pressure */
    VEC(Value *) pool;
} Generator;

static unsigned below(Generator *g, unsigned limit)
{
    g->state = g->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(g->state >> 33) % limit;
}

static Instr *append(Generator *g, unsigned op, unsigned dest_count, unsigned src_count)
{
    Instr *instr = ir_instr_new(g->shader, op, dest_count, src_count);
    instr->imm.words[0] = op >= IR_OP_COUNT && op != TOY_BRANCH ? below(g, 1000) : 0;
    ir_insert(ir_block_end(g->shader->last), instr);
    return instr;
}

static void shape(Value *value, unsigned cls, unsigned units)
{
    value->cls = (uint8_t)cls;
    value->type = units % 2 || cls == TOY_HALF ? ir_vector(16, units) : ir_vector(32, units / 2);
}

static void shape_at_random(Generator *g, Value *value)
{
    unsigned cls = (unsigned[]){TOY_FULL, TOY_FULL, TOY_HALF, TOY_SCALAR}[below(g, 4)];
    shape(value, cls, (below(g, 3) ? 1 : 1 + below(g, 4)) * (cls == TOY_HALF ? 1 : 2));
}

static void offer(Generator *g, Instr *instr)
{
    IR_FOR_DESTS (dest, instr)
        PUSH(&g->shader->context->arena, g->pool, dest);
}

static Value *pick(Generator *g)
{
    unsigned reach = below(g, 2) ? 6 : g->memory;
    return g->pool.items[g->pool.count - 1 - below(g, MIN(g->pool.count, reach))];
}

/* A source that a phi or copy into `cls` may take. */
static void pick_piece(Generator *g, Src *src, unsigned cls, unsigned units)
{
    for (unsigned tries = 0; tries < 30; tries++) {
        Value *value = pick(g);
        if (ir_units(value) == units && (cls != TOY_SCALAR || value->cls == TOY_SCALAR)) {
            ir_set_src(src, value);
            return;
        }
    }
    if (units <= 4 || g->undefined) {
        ir_set_src_constant(src, (below(g, 2) ? below(g, 70) : g->state) & low_mask(16 * units), units);
        if (units > 4 || (g->undefined && below(g, 2)))
            ir_set_src(src, NULL);
        return;
    }
    Instr *maker = ir_instr_new(g->shader, TOY_MIX, 1, 0);
    shape(maker->dests, cls, units);
    ir_insert(ir_after(g->shader->first->first), maker);
    ir_set_src(src, maker->dests);
}

static void add_mix(Generator *g)
{
    unsigned op = (unsigned[]){TOY_MIX, TOY_MIX, TOY_MIX_CLOBBERING, TOY_LOAD}[below(g, 4)];
    Instr *instr = append(g, op, 1 + !below(g, 6), 1 + below(g, 3));
    IR_FOR_SRCS (src, instr)
        ir_set_src(src, pick(g));
    IR_FOR_DESTS (dest, instr)
        shape_at_random(g, dest);
    Src *first = instr->srcs;
    unsigned constraint = below(g, 12);
    if (constraint < 2) {
        shape(instr->dests, first->cls, first->units);
        first->flags = constraint ? SRC_TIED : SRC_HINT;
    } else if (constraint == 2) {
        instr->dests->flags = VALUE_EARLY_CLOBBER;
    } else if (constraint == 3) {
        first->flags = SRC_FIXED;
        first->reg = first->cls == TOY_SCALAR && first->units <= 4 ? 212 : 0;
    } else if (constraint == 4 && instr->dests->cls == TOY_SCALAR && ir_units(instr->dests) <= 4) {
        instr->dests->flags = below(g, 2) ? VALUE_FIXED : VALUE_PREFERS;
        instr->dests->reg = 212;
    }
    offer(g, instr);
}

static void add_flag_use(Generator *g)
{
    Instr *test = append(g, TOY_MIX, 1, 1);
    ir_set_src(test->srcs, pick(g));
    shape(test->dests, TOY_FLAG, 2);
    test->dests->reg = 0;
    Instr *use = append(g, TOY_MIX, 1, 2);
    ir_set_src(&use->srcs[0], test->dests);
    ir_set_src(&use->srcs[1], pick(g));
    shape_at_random(g, use->dests);
    offer(g, use);
}

static void add_collect(Generator *g)
{
    Instr *collect = append(g, below(g, 4) ? IR_COLLECT : IR_COPY, 1, 1);
    unsigned cls = (unsigned[]){TOY_FULL, TOY_HALF, TOY_SCALAR}[below(g, 3)];
    unsigned units = 0;
    ir_resize_srcs(g->shader, collect, collect->op == IR_COPY ? 1 : 2 + below(g, 3));
    IR_FOR_SRCS (src, collect) {
        bool is_half = cls == TOY_HALF || (cls == TOY_FULL && collect->op == IR_COLLECT && !below(g, 3));
        pick_piece(g, src, cls, is_half ? 1 : collect->src_count == 2 && !below(g, 3) ? 4 : 2);
        units += src->units;
    }
    shape(collect->dests, units % 2 ? TOY_HALF : cls, units);
    offer(g, collect);
}

static void add_split(Generator *g)
{
    Value *whole = pick(g);
    bool halves = whole->cls == TOY_HALF || (whole->cls == TOY_FULL && !below(g, 3));
    unsigned units = halves ? 1 : 2;
    if (ir_units(whole) <= units)
        return;
    Instr *split = append(g, IR_SPLIT, ir_units(whole) / units, 1);
    ir_set_src(split->srcs, whole);
    IR_FOR_DESTS (dest, split)
        shape(dest, halves ? TOY_HALF : whole->cls, units);
    offer(g, split);
}

static void add_store(Generator *g)
{
    Instr *store = append(g, TOY_STORE, 0, 1 + below(g, 3));
    IR_FOR_SRCS (src, store)
        ir_set_src(src, pick(g));
}

static void link(Generator *g, Block *from, Block *to)
{
    ir_add_edge(g->shader, CFG_LOGICAL, from, to);
    ir_add_edge(g->shader, CFG_LINEAR, from, to);
}

static Block *start(Generator *g, Block *block, unsigned depth)
{
    block->loop_depth = (uint16_t)depth;
    ir_block_append(g->shader, block);
    return block;
}

static Block *start_from(Generator *g, Block *from)
{
    Block *block = start(g, ir_block_new(g->shader), from->loop_depth);
    link(g, from, block);
    return block;
}

static Block *with_phis(Generator *g, unsigned pred_count)
{
    Block *block = ir_block_new(g->shader);
    for (unsigned count = below(g, MOST_PHIS); count; count--) {
        Instr *phi = ir_instr_new(g->shader, IR_PHI, 1, pred_count);
        shape_at_random(g, phi->dests);
        ir_insert(ir_block_end(block), phi);
    }
    return block;
}

static void jump_to(Generator *g, Block *to)
{
    IR_FOR_PHIS (phi, to)
        pick_piece(g, &phi->srcs[to->edges[CFG_LINEAR].preds.count], phi->dests->cls, ir_units(phi->dests));
    append(g, IR_JUMP, 0, 0);
    link(g, g->shader->last, to);
}

static void enter(Generator *g, Block *block, unsigned depth)
{
    start(g, block, depth);
    IR_FOR_PHIS (phi, block)
        offer(g, phi);
}

static Block *branch(Generator *g)
{
    ir_set_src(append(g, TOY_BRANCH, 0, 1)->srcs, pick(g));
    return g->shader->last;
}

static void add_statements(Generator *g, unsigned nesting);

static void add_if(Generator *g, unsigned nesting)
{
    Block *head = branch(g);
    Block *merge = with_phis(g, 2);
    uint32_t visible = g->pool.count;
    for (unsigned arm = 0; arm < 2; arm++) {
        start_from(g, head);
        add_statements(g, nesting + 1);
        jump_to(g, merge);
        g->pool.count = visible;
    }
    enter(g, merge, head->loop_depth);
}

static void add_loop(Generator *g, unsigned nesting)
{
    unsigned depth = g->shader->last->loop_depth;
    unsigned breaks = 1 + below(g, 2);
    Block *header = with_phis(g, 2);
    Block *exit = with_phis(g, breaks);
    jump_to(g, header);
    enter(g, header, depth + 1);
    uint32_t visible = g->pool.count;
    for (; breaks; breaks--) {
        add_statements(g, nesting + 1);
        Block *test = branch(g);
        start_from(g, test);
        jump_to(g, exit);
        start_from(g, test);
    }
    add_statements(g, nesting + 1);
    jump_to(g, header);
    g->pool.count = visible;
    enter(g, exit, depth);
}

static void add_statements(Generator *g, unsigned nesting)
{
    static void (*const makers[])(Generator *) = {add_mix,   add_mix,   add_mix,     add_collect,
                                                  add_split, add_store, add_flag_use};
    for (unsigned count = below(g, nesting ? 14 : 120); count; count--) {
        unsigned choice = below(g, 20);
        if (choice < 2 && nesting < 3)
            (choice ? add_if : add_loop)(g, nesting);
        else
            makers[below(g, COUNT_OF(makers))](g);
    }
}

Shader *toy_random_program(Context *context, const Options *options, uint64_t seed, bool undefined)
{
    Shader *shader = ir_shader_new(context, options);
    shader->target = &toy_target;
    shader->machine = toy_target.family->machine;
    Generator g = {.shader = shader, .state = seed * UINT64_C(0x9e3779b97f4a7c15), .undefined = undefined};
    g.memory = 8U << below(&g, 6);
    Instr *input = append(&g, IR_INPUT, 4, 0);
    for (unsigned i = 0; i < input->dest_count; i++) {
        shape(&input->dests[i], i % 2 ? TOY_SCALAR : TOY_FULL, 2);
        input->dests[i].flags = VALUE_FIXED;
        input->dests[i].reg = (uint16_t)(i * 2);
    }
    offer(&g, input);
    add_statements(&g, 0);
    for (unsigned i = 0; i < g.memory / 4; i++)
        add_store(&g);
    append(&g, IR_END, 0, 0);
    return shader;
}
