/* Selects what a stage takes from its launch and leaves to the fixed function after it: system values,
 * attributes, varyings, prefetched textures and outputs. */
#include "adreno/select/select.h"

enum { NO_INPUT = ADRENO_SYSTEM_COUNT, MAX_PREFETCH_REGISTER = 63 };

static const uint8_t input_components[ADRENO_SYSTEM_COUNT] = {3, 3, 1, 1, 1, 2, 2, 2, 2, 2, 2, 1, 4, 1, 1, 1};

/* Where a system value comes from, if not from a parameter alone: a register, or a varying's slot. */
static unsigned input_for(const Selector *s, SystemValue which)
{
    switch (which) {
    case SYSTEM_LOCAL_ID:
        return ADRENO_SYSTEM_LOCAL_ID;
    case SYSTEM_WORKGROUP_ID:
        return ADRENO_SYSTEM_WORKGROUP_ID;
    case SYSTEM_VERTEX_INDEX:
        return ADRENO_SYSTEM_VERTEX_INDEX;
    case SYSTEM_INSTANCE_INDEX:
        return ADRENO_SYSTEM_INSTANCE_ID;
    case SYSTEM_VIEW_INDEX:
        return s->shader->interface.stage == STAGE_VERTEX ? ADRENO_SYSTEM_VIEW_INDEX : ADRENO_SLOT_VIEW_INDEX;
    case SYSTEM_FRAG_COORD:
        return ADRENO_SYSTEM_FRAG_COORD;
    case SYSTEM_FRONT_FACING:
        return ADRENO_SYSTEM_FACE;
    case SYSTEM_SAMPLE_ID:
    case SYSTEM_SAMPLE_POSITION:
        return ADRENO_SYSTEM_SAMPLE_ID;
    case SYSTEM_SAMPLE_MASK:
        return ADRENO_SYSTEM_SAMPLE_MASK;
    case SYSTEM_POINT_COORD:
        return ADRENO_SLOT_POINT_COORD;
    case SYSTEM_PRIMITIVE_ID:
        return ADRENO_SLOT_PRIMITIVE_ID;
    case SYSTEM_LAYER:
        return SLOT_LAYER;
    case SYSTEM_VIEWPORT:
        return SLOT_VIEWPORT;
    default:
        return NO_INPUT;
    }
}

static unsigned barycentric_input(const Instr *barycentric)
{
    SamplePoint at = barycentric->imm.barycentric.at;
    return (barycentric->imm.barycentric.linear ? ADRENO_SYSTEM_LINEAR_CENTER
                                                : ADRENO_SYSTEM_PERSPECTIVE_CENTER) +
           (at >= AT_SAMPLE ? 0 : at);
}

/* Whether the hardware can sample it before the wave starts: plain 2D, at two neighbouring varyings. */
static bool can_prefetch(const Selector *s, const Instr *sample)
{
    if (sample->src_count != 4 || sample->imm.image.dim != DIM_2D ||
        sample->imm.image.number != NUMBER_FLOAT || sample->block->within ||
        ir_count_role(sample, ROLE_COORD) != 2 || s->shader->options->unoptimized)
        return false;
    const Src *coords = ir_find_role(sample, ROLE_COORD);
    const Instr *x = coords[0].value->def, *y = coords[1].value->def;
    const Value *image = ir_src(sample, 0), *sampler = ir_find_role(sample, ROLE_SAMPLER)->value;
    if (x->op != IR_INTERPOLATE || y->op != IR_INTERPOLATE || x->imm.io.slot != y->imm.io.slot ||
        x->imm.io.component + 1 != y->imm.io.component || ir_src(x, 0) != ir_src(y, 0) ||
        x->dests->type.bits != 32)
        return false;
    const Instr *at = ir_src(x, 0)->def;
    return at->op == IR_BARYCENTRIC && !at->imm.barycentric.linear && at->imm.barycentric.at == AT_CENTER &&
           ir_is_const(ir_src(image->def, 0)) && ir_is_const(ir_src(sampler->def, 0)) &&
           MAX(adreno_fixed_slot(s->shader, image), adreno_fixed_slot(s->shader, sampler)) <= UINT16_MAX &&
           adreno_resource(s->shader, image)->set == adreno_resource(s->shader, sampler)->set;
}

typedef struct Needs {
    uint32_t system;
    uint8_t components[VARYING_SLOTS], flat[VARYING_SLOTS]; /* masks, of attributes or varyings */
    uint32_t prefetches;
} Needs;

static _Noreturn void refuse(const Selector *s, const char *what)
{
    fail(s->shader->context, STATUS_UNSUPPORTED, "%s is not supported on Adreno", what);
}

static void note_needs(Selector *s, Needs *needs, const Instr *instr)
{
    unsigned input;
    s->launch->needs_helpers |= s->shader->interface.stage == STAGE_FRAGMENT && ir_needs_helpers(instr) &&
                                (instr->op != IR_BARYCENTRIC || instr->imm.barycentric.at >= AT_SAMPLE);
    switch (instr->op) {
    case IR_CLOCK:
        refuse(s, "a shader clock (TimeAMD, OpReadClockKHR)");
    case IR_LOAD_VERTEX:
        refuse(s, "InterpolateAtVertexAMD");
    case IR_SYSTEM_VALUE:
        if (instr->imm.system.which == SYSTEM_PULL_MODEL)
            refuse(s, "BaryCoordPullModelAMD");
        input = input_for(s, instr->imm.system.which);
        s->counts_lanes |= instr->imm.system.which == SYSTEM_LANE;
        if (input < NO_INPUT) {
            needs->system |= 1U << input;
        } else if (input > NO_INPUT) {
            needs->components[input] |= 1U << instr->imm.system.component;
            needs->flat[input] = input == ADRENO_SLOT_POINT_COORD ? 0 : 1;
            needs->system |= input == ADRENO_SLOT_POINT_COORD ? 1U << ADRENO_SYSTEM_PERSPECTIVE_CENTER : 0;
        }
        break;
    case IR_BARYCENTRIC:
        IR_FOR_USES (use, instr->dests)
            if (use->user->op == IR_SPLIT)
                refuse(s, "a BaryCoord built-in of SPV_AMD_shader_explicit_vertex_parameter");
        s->extrapolates[instr->imm.barycentric.linear] |= instr->imm.barycentric.at >= AT_SAMPLE;
        needs->system |= 1U << barycentric_input(instr);
        needs->system |= !instr->imm.barycentric.linear && instr->imm.barycentric.at >= AT_SAMPLE
                             ? 1U << ADRENO_SYSTEM_CENTER_RHW
                             : 0;
        break;
    case IR_LOAD_INPUT:
    case IR_INTERPOLATE:
        needs->components[instr->imm.io.slot] |= 1U << instr->imm.io.component;
        needs->flat[instr->imm.io.slot] |= instr->op == IR_LOAD_INPUT ? 1U << instr->imm.io.component : 0;
        break;
    case IR_IS_HELPER:
        needs->system |= 1U << ADRENO_SYSTEM_SAMPLE_MASK;
        break;
    case IR_SAMPLE:
        if (needs->prefetches < ADRENO_MAX_PREFETCHES && can_prefetch(s, instr))
            s->prefetched[needs->prefetches++] = instr;
        break;
    default:
        s->counts_lanes |= instr->op == IR_READ_LANE || instr->op == IR_SHUFFLE ||
                           instr->op == IR_QUAD_SWIZZLE ||
                           (instr->op == IR_REDUCE && instr->imm.reduce.cluster);
    }
}

/* The launch state takes its register from wherever allocation puts it. */
static void add_input(Selector *s, Value *dest, bool half, unsigned count, bool fixed)
{
    Backend *backend = adreno_backend(s->shader);
    adreno_set_dest(dest, half, count);
    if (fixed) {
        dest->flags |= VALUE_FIXED;
        dest->reg = (uint16_t)backend->input_units;
    }
    backend->input_units += round_up(ir_units(dest), 2);
}

static void place_varyings(Selector *s, const Needs *needs)
{
    for (unsigned slot = 0; slot < VARYING_SLOTS; slot++) {
        for (unsigned component = 0; needs->components[slot] >> component; component++) {
            uint32_t position = s->launch->varyings.count;
            if (!(needs->components[slot] >> component & 1))
                continue;
            if (position == ADRENO_MAX_VARYINGS)
                fail(s->shader->context, STATUS_LIMIT, "more than %u input components", ADRENO_MAX_VARYINGS);
            s->varying_positions[slot][component] = (uint8_t)position;
            PUSH(&s->shader->context->arena, s->launch->varyings,
                 (AdrenoVarying){position, slot, component, needs->flat[slot] >> component & 1});
        }
    }
}

/* A prefetch of halves counts its register in halves, and the last of four may lie beyond what that reaches.
 */
static void limit_prefetches(Selector *s, Needs *needs)
{
    enum { LAST_PREFETCH = ADRENO_MAX_PREFETCHES - 1 };
    unsigned registers = 4 * LAST_PREFETCH;
    for (unsigned input = 0; input < ADRENO_SYSTEM_COUNT; input++)
        registers += needs->system >> input & 1 ? input_components[input] : 0;
    if (needs->prefetches > LAST_PREFETCH && 2 * registers > MAX_PREFETCH_REGISTER)
        s->prefetched[--needs->prefetches] = NULL;
}

void adreno_make_inputs(Selector *s)
{
    Arena *arena = &s->shader->context->arena;
    Needs needs = {0};
    IR_FOR_BLOCKS (block, s->old)
        IR_FOR_INSTRS (instr, block)
            if (!ir_op_is(instr->op, OP_EVALUATES | OP_LEAF | OP_REGROUPS | OP_MEMORY | OP_TERMINATOR))
                note_needs(s, &needs, instr);
    limit_prefetches(s, &needs);
    s->launch->needs_helpers |= ir_subgroups_need_helpers(s->shader);
    /* Counting passes over the fibers that are not launched. */
    s->launch->needs_helpers |=
        s->shader->interface.stage == STAGE_FRAGMENT && s->counts_lanes && !s->chip->has_getfiberid;
    bool is_vertex = s->shader->interface.stage == STAGE_VERTEX;
    unsigned count = count_bits(needs.system & ~(1U << ADRENO_SYSTEM_WORKGROUP_ID)) + needs.prefetches;
    for (unsigned location = 0; is_vertex && location < SLOT_LOCATIONS; location++)
        count += needs.components[location] != 0;
    if (!is_vertex)
        place_varyings(s, &needs);
    s->input = ir_instr_new(s->shader, IR_INPUT, count, 0);
    Value *dest = s->input->dests;

    /* Prefetches reach only the first registers, and want the perspective barycentrics in r0.x. */
    for (unsigned input = 0; input < ADRENO_SYSTEM_COUNT; input++) {
        if (!(needs.system >> input & 1))
            continue;
        PUSH(arena, s->launch->inputs, (AdrenoInput){input, ADRENO_REG_SHARED});
        if (input == ADRENO_SYSTEM_WORKGROUP_ID)
            continue;
        add_input(s, dest, input == ADRENO_SYSTEM_FACE || input == ADRENO_SYSTEM_SAMPLE_ID,
                  input_components[input], needs.prefetches);
        s->system[input] = dest++;
    }
    for (unsigned i = 0; i < needs.prefetches; i++) {
        const Instr *sample = s->prefetched[i], *x = ir_find_role(sample, ROLE_COORD)->value->def;
        unsigned mask = adreno_used_components(sample->dests);
        bool half = sample->dests->type.bits == 16;
        PUSH(arena, s->launch->prefetches,
             (AdrenoPrefetch){s->varying_positions[x->imm.io.slot][x->imm.io.component],
                              adreno_fixed_slot(s->shader, ir_src(sample, 0)),
                              adreno_fixed_slot(s->shader, ir_find_role(sample, ROLE_SAMPLER)->value),
                              adreno_resource(s->shader, ir_src(sample, 0))->set, 0, mask, half});
        add_input(s, dest++, half, highest_bit(mask) + 1, true);
    }
    for (unsigned location = 0; is_vertex && location < SLOT_LOCATIONS; location++) {
        unsigned mask = needs.components[location];
        if (mask) {
            PUSH(arena, s->launch->attributes, (AdrenoAttribute){location, 0, mask});
            add_input(s, dest++, false, highest_bit(mask) + 1, false);
        }
    }
    if (count)
        adreno_put(s, s->input);
}

static Operand derivative(Selector *s, Operand x, bool vertical, bool fine)
{
    Instr *instr = adreno_new(s, (fine ? ADRENO_DSXPP : ADRENO_DSX) + vertical, x.half, 1, 1);
    *adreno_fields(instr) = (Fields){.type = x.half ? ADRENO_TYPE_F16 : ADRENO_TYPE_F32, .mask = 1};
    /* A fine one is encoded as two, which both read the source. */
    instr->dests->flags |= fine ? VALUE_EARLY_CLOBBER : 0;
    ir_set_src(instr->srcs, adreno_in_register(s, x));
    return value_operand(adreno_put(s, instr)->dests);
}

static Plane plane_through(Selector *s, Operand x)
{
    Plane plane = {.at_center = x};
    for (unsigned axis = 0; axis < 2; axis++)
        plane.slopes[axis] = derivative(s, x, axis, false);
    return plane;
}

/* Done at the start, while whole quads are active: interpolation is defined in divergent code too. */
static void find_planes(Selector *s)
{
    for (unsigned i = 0; s->extrapolates[1] && i < 2; i++)
        s->planes[1][i] = plane_through(s, s->system_parts[ADRENO_SYSTEM_LINEAR_CENTER][i]);
    if (!s->extrapolates[0])
        return;
    /* What is linear on the screen is i / w, j / w and 1 / w. Despite its name, the input is w. */
    Operand rhw = adreno_alu1(s, ADRENO_RCP, s->system_parts[ADRENO_SYSTEM_CENTER_RHW][0]);
    for (unsigned i = 0; i < 2; i++)
        s->planes[0][i] = plane_through(
            s, adreno_alu2(s, ADRENO_MUL_F, s->system_parts[ADRENO_SYSTEM_PERSPECTIVE_CENTER][i], rhw));
    s->planes[0][2] = plane_through(s, rhw);
}

void adreno_take_inputs(Selector *s)
{
    const AdrenoLaunch *launch = s->launch;
    Value *dest = s->input->dests;
    for (uint32_t i = 0; i < launch->inputs.count; i++)
        if (launch->inputs.items[i].value != ADRENO_SYSTEM_WORKGROUP_ID)
            adreno_split(s, dest++, s->system_parts[launch->inputs.items[i].value]);
    for (uint32_t i = 0; i < launch->prefetches.count; i++)
        adreno_split(s, dest++, s->parts[s->prefetched[i]->dests->id] = NEW_ARRAY(s->scratch, Operand, 4));
    for (uint32_t i = 0; i < launch->attributes.count; i++)
        adreno_split(s, dest++, s->attributes[launch->attributes.items[i].location]);
    if (s->counts_lanes && !s->chip->has_getfiberid)
        s->lane = adreno_count_lanes(s);
    find_planes(s);
}

/* Flat if there are no `barycentrics`. */
static Operand read_varying(Selector *s, unsigned slot, unsigned component, Value *barycentrics, bool half)
{
    Instr *instr = adreno_new(s, barycentrics ? ADRENO_BARY_F : ADRENO_FLAT_B, half, 1, 2);
    ir_set_src_constant(&instr->srcs[0], s->varying_positions[slot][component], 2);
    if (barycentrics)
        ir_set_src(&instr->srcs[1], barycentrics);
    else
        ir_copy_src(&instr->srcs[1], &instr->srcs[0]);
    return value_operand(adreno_put(s, instr)->dests);
}

/* How far a sample lies from the pixel's centre. */
static void sample_offset(Selector *s, Operand sample, Operand offset[2])
{
    Instr *instr = adreno_new(s, ADRENO_RGETPOS, false, 2, 1);
    *adreno_fields(instr) = (Fields){.type = ADRENO_TYPE_F32, .mask = 3};
    ir_set_src(instr->srcs, adreno_in_register(s, adreno_resize(s, sample, false)));
    adreno_split(s, adreno_put(s, instr)->dests, offset);
}

/* Only the scalar ALU adds a const to a shared register. */
static Operand workgroup_id(Selector *s, unsigned component)
{
    bool scalar =
        s->chip->has_scalar_alu && s->cursor.block->flags & BLOCK_UNIFORM && !s->shader->options->unoptimized;
    Operand base = const_operand(ADRENO_PARAMETER_BASE_GROUP + component);
    Instr *add = adreno_new(s, ADRENO_ADD_U, false, 1, 2);
    ir_set_src_register(&add->srcs[0], CLASS_SHARED, SHARED_WORKGROUP_ID + 2 * component, 2);
    if (scalar) {
        add->dests->cls = CLASS_SHARED;
        ir_set_src_constant(&add->srcs[1], base.bits, 2);
        add->srcs[1].mods = MOD_CONST;
    } else {
        ir_set_src(&add->srcs[1], adreno_in_register(s, base));
    }
    return value_operand(adreno_put(s, add)->dests);
}

static Operand select_system_value(Selector *s, const Instr *instr)
{
    SystemValue which = instr->imm.system.which;
    unsigned component = instr->imm.system.component, input = input_for(s, which),
             parameter = adreno_parameter_of(instr);
    if (which == SYSTEM_LANE)
        return adreno_lane(s);
    if (which == SYSTEM_WAVE_SIZE)
        return literal(s->shader->wave_size, false);
    if (which == SYSTEM_WORKGROUP_ID)
        return workgroup_id(s, component);
    if (input == NO_INPUT) {
        ENSURE(s->shader->context, parameter < ADRENO_PARAMETER_COUNT);
        return const_operand(parameter);
    }
    if (input > NO_INPUT)
        return read_varying(s, input, component,
                            which == SYSTEM_POINT_COORD ? s->system[ADRENO_SYSTEM_PERSPECTIVE_CENTER] : NULL,
                            false);

    Operand x = s->system_parts[input][which == SYSTEM_SAMPLE_POSITION ? 0 : component], offset[2];
    if (parameter < ADRENO_PARAMETER_COUNT)
        return adreno_alu2(s, ADRENO_ADD_U, x, const_operand(parameter));
    if (which == SYSTEM_FRAG_COORD && component < 2)
        return adreno_alu2(s, ADRENO_MUL_F, adreno_convert(s, ADRENO_TYPE_U32, ADRENO_TYPE_F32, x),
                           float_literal(1.0 / 16, false));
    if (which == SYSTEM_FRONT_FACING)
        return adreno_compare(s, ADRENO_CMPS_S, ADRENO_COND_EQ, x, literal(0, true));
    if (which != SYSTEM_SAMPLE_POSITION)
        return adreno_resize(s, x, false);
    sample_offset(s, x, offset);
    return adreno_alu2(s, ADRENO_ADD_F, offset[component], float_literal(0.5, false));
}

static Operand extrapolate(Selector *s, const Plane *plane, const Operand offset[2])
{
    Operand moved = adreno_alu(s, ADRENO_MAD_F32, offset[0], plane->slopes[0], plane->at_center);
    return adreno_alu(s, ADRENO_MAD_F32, offset[1], plane->slopes[1], moved);
}

static void select_barycentric(Selector *s, const Instr *instr)
{
    Operand *parts = adreno_define(s, instr->dests), offset[2] = {source(s, instr, 0), source(s, instr, 1)};
    const Operand *given = s->system_parts[barycentric_input(instr)];
    if (instr->imm.barycentric.at < AT_SAMPLE) {
        memcpy(parts, given, 2 * sizeof(*parts));
        return;
    }
    if (instr->imm.barycentric.at == AT_SAMPLE)
        sample_offset(s, offset[0], offset);
    const Plane *planes = s->planes[instr->imm.barycentric.linear];
    for (unsigned i = 0; i < 2; i++)
        parts[i] = extrapolate(s, &planes[i], offset);
    if (instr->imm.barycentric.linear)
        return;
    Operand w = adreno_alu1(s, ADRENO_RCP, extrapolate(s, &planes[2], offset));
    for (unsigned i = 0; i < 2; i++)
        parts[i] = adreno_alu2(s, ADRENO_MUL_F, parts[i], w);
}

/* The 16-bit type of a component; the 32-bit one follows it. */
static AdrenoType half_type(const Varying *varyings, uint32_t count, const Instr *access)
{
    static const AdrenoType types[] = {ADRENO_TYPE_F16, ADRENO_TYPE_S16, ADRENO_TYPE_U16};
    for (uint32_t i = 0; i < count; i++)
        if (varyings[i].location == access->imm.io.slot &&
            varyings[i].component_mask >> access->imm.io.component & 1)
            return types[varyings[i].number];
    return ADRENO_TYPE_F16;
}

static Operand select_input(Selector *s, const Instr *instr)
{
    const Interface *interface = &s->shader->interface;
    Operand x = interface->stage == STAGE_VERTEX
                    ? s->attributes[instr->imm.io.slot][instr->imm.io.component]
                    : read_varying(s, instr->imm.io.slot, instr->imm.io.component, NULL, false);
    if (instr->dests->type.bits == 32)
        return x;
    AdrenoType type = half_type(interface->inputs.items, interface->inputs.count, instr);
    x = adreno_convert(s, type + 1, type, x);
    adreno_fields(x.value->def)->rounding = type == ADRENO_TYPE_F16 ? ADRENO_ROUND_EVEN : ADRENO_ROUND_ZERO;
    return x;
}

static void select_output(Selector *s, const Instr *instr)
{
    const Interface *interface = &s->shader->interface;
    Operand x = source(s, instr, 0);
    if (x.half && interface->stage == STAGE_VERTEX) {
        AdrenoType type = half_type(interface->outputs.items, interface->outputs.count, instr);
        x = adreno_convert(s, type, type + 1, x);
    }
    s->outputs[instr->imm.io.slot][instr->imm.io.component] = x;
}

void adreno_select_io(Selector *s, const Instr *instr)
{
    Operand result;
    Instr *kill;
    switch (instr->op) {
    case IR_SYSTEM_VALUE:
        result = select_system_value(s, instr);
        break;
    case IR_LOAD_INPUT:
        result = select_input(s, instr);
        break;
    case IR_INTERPOLATE:
        result =
            read_varying(s, instr->imm.io.slot, instr->imm.io.component,
                         adreno_collect(s, s->parts[ir_src(instr, 0)->id], 2), instr->dests->type.bits == 16);
        break;
    case IR_DDX:
    case IR_DDY:
        result = derivative(s, source(s, instr, 0), instr->op == IR_DDY, instr->imm.derivative.is_fine);
        break;
    case IR_IS_HELPER:
        result = adreno_compare(s, ADRENO_CMPS_S, ADRENO_COND_EQ,
                                s->system_parts[ADRENO_SYSTEM_SAMPLE_MASK][0], literal(0, false));
        break;
    case IR_BARYCENTRIC:
        select_barycentric(s, instr);
        return;
    case IR_STORE_OUTPUT:
        select_output(s, instr);
        return;
    case IR_DEMOTE_IF:
        kill = adreno_new(s, ADRENO_KILL, false, 0, 1);
        adreno_set_predicate(s, kill->srcs, ir_src(instr, 0), 0);
        adreno_put(s, kill);
        return;
    default:
        fail(s->shader->context, STATUS_INTERNAL, "no Adreno instruction for %s",
             ir_generic_ops[instr->op].name);
    }
    *adreno_define(s, instr->dests) = result;
}

/* A colour made of widened halves is left as halves, for the fixed function to widen. */
static void narrow_color(Operand parts[4])
{
    Operand halves[4] = {0};
    bool gains = false;
    for (unsigned i = 0; i < 4; i++) {
        const Instr *def = parts[i].value ? parts[i].value->def : NULL;
        if (def && adreno_opcode(def) == ADRENO_MOV && adreno_fields(def)->source_type == ADRENO_TYPE_F16 &&
            adreno_fields(def)->type == ADRENO_TYPE_F32 && def->srcs->value && def->src_count == 1) {
            halves[i] = value_operand(def->srcs->value);
            gains = true;
        } else if (is_literal(parts[i], 0) || is_literal(parts[i], f32_to_bits(1))) {
            halves[i] = float_literal(f32_from_bits(parts[i].bits), true);
        } else if (parts[i].kind > OPERAND_UNDEF) {
            return;
        }
    }
    if (gains)
        memcpy(parts, halves, sizeof(halves));
}

static bool is_float_color(const Interface *interface, unsigned slot)
{
    for (uint32_t i = 0; i < interface->outputs.count; i++)
        if (interface->outputs.items[i].location == slot)
            return interface->stage == STAGE_FRAGMENT && interface->outputs.items[i].number == NUMBER_FLOAT;
    return false;
}

/* Has the preamble give the literal components of a colour, after the last that is computed. Returns them.
 * As an effect, alias.rt stays behind every stc, and so behind every alias.tex, which may hang after it. */
static unsigned alias_color(Selector *s, unsigned slot, const Operand parts[4], unsigned mask)
{
    enum { COLORS = 8 };
    unsigned aliased = 0;
    if (!adreno_chip_has_opcode(s->chip, ADRENO_ALIAS_RT) || !s->preamble ||
        s->shader->interface.stage != STAGE_FRAGMENT || slot >= COLORS)
        return 0;
    for (unsigned i = highest_bit(mask);
         i > lowest_bit(mask) && parts[i].kind == OPERAND_LITERAL && !parts[i].half; i--) {
        Instr *alias = adreno_new(s, ADRENO_ALIAS_RT, false, 0, 1);
        *adreno_fields(alias) = (Fields){.type = ADRENO_TYPE_U32, .offset = (int32_t)(4 * slot + i)};
        ir_set_src_constant(alias->srcs, parts[i].bits, 2);
        ir_insert(ir_before_terminator(s->preamble), alias);
        aliased |= 1U << i;
    }
    return aliased;
}

/* `end` has a hidden source for each of AdrenoLaunch.outputs, whose register is set once it is known. */
void adreno_select_end(Selector *s)
{
    Value *vectors[SLOT_COUNT];
    uint32_t count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        Operand *parts = s->outputs[slot];
        if (parts[0].kind && is_float_color(&s->shader->interface, slot))
            narrow_color(parts);
        unsigned mask = 0;
        for (unsigned i = 0; i < 4; i++)
            mask |= (unsigned)(parts[i].kind > OPERAND_UNDEF) << i;
        if (!mask)
            continue;
        bool half = parts[lowest_bit(mask)].half;
        for (unsigned i = 0; i < 4; i++) {
            if (mask >> i & 1 && parts[i].half != half)
                fail(s->shader->context, STATUS_INVALID, "output %u has components of both 16 and 32 bits",
                     slot);
            parts[i].half = half;
        }
        unsigned aliased = alias_color(s, slot, parts, mask);
        vectors[count++] = adreno_collect(s, parts, highest_bit(mask & ~aliased) + 1);
        PUSH(&s->shader->context->arena, s->launch->outputs,
             (AdrenoOutput){.slot = slot, .mask = mask, .half = half, .aliased = aliased});
    }

    Instr *end = adreno_new(s, ADRENO_END, false, 0, count);
    for (unsigned i = 0; i < count; i++) {
        ir_set_src(&end->srcs[i], vectors[i]);
        end->srcs[i].mods = MOD_HIDDEN;
    }
    adreno_put(s, end);
}
