/* Turns what allocation leaves (move, swap, spill, reload) into mov, swz, stp and ldp.
 *
 * A half operand reaches only the lower half of the file. To touch a half above that, its whole register
 * changes places with a low one for the while:
 *
 *     move hr(400), hr(3)    ->    swz r0, r200 ; mov hr(0), hr(3) ; swz r0, r200
 *
 * Spills lie in private memory after the shader's own, addressed from one register beyond the budget. */
#include "adreno/backend.h"
#include "support/bits.h"

enum { OFFSET_RANGE = 4096 }; /* of stp and ldp, either way */

typedef struct Lowerer {
    Shader *shader;
    Instr *at;
    Place base;
    uint32_t base_address;
} Lowerer;

static Instr *put(Lowerer *l, Instr *instr)
{
    instr->location = l->at->location;
    ir_insert(ir_before(l->at), instr);
    return instr;
}

static Place sized(Place place)
{
    if (place.cls && place.cls != CLASS_SHARED)
        place.cls = place.units == 1 ? CLASS_HALF : CLASS_FULL;
    return place;
}

static Place whole(Place half)
{
    return (Place){CLASS_FULL, 2, half.at & ~1U};
}

static bool out_of_reach(Place place)
{
    return place.cls == CLASS_HALF && place.at >= HALF_UNITS;
}

static void swap(Lowerer *l, Place a, Place b)
{
    if (a.cls == CLASS_SHARED) {
        Place temporary = {CLASS_SHARED, 2, SHARED_TEMPORARY};
        put(l, adreno_make_move(l->shader, temporary, a));
        put(l, adreno_make_move(l->shader, a, b));
        put(l, adreno_make_move(l->shader, b, temporary));
        return;
    }
    Instr *swz = ir_instr_new(l->shader, IR_OP_COUNT + ADRENO_SWZ, 2, 2);
    const Place places[2] = {a, b};
    for (unsigned i = 0; i < 2; i++) {
        swz->dests[i].type = ir_scalar(16 * a.units);
        swz->dests[i].cls = a.cls;
        swz->dests[i].reg = (uint16_t)places[i].at;
        ir_set_src_register(&swz->srcs[i], a.cls, places[1 - i].at, a.units);
    }
    adreno_fields(swz)->type = adreno_fields(swz)->source_type = adreno_unsigned_type(a.units == 1);
    put(l, swz);
}

static void access_slot(Lowerer *l, Place data)
{
    uint32_t address = round_up(l->shader->scratch_bytes, 4) + 2 * l->at->imm[0];
    bool far = address >= l->base_address + OFFSET_RANGE;
    if (far)
        put(l, adreno_make_move(l->shader, l->base, adreno_number(address, 2)));
    Instr *access = l->at->op == IR_SPILL ? adreno_make(l->shader, ADRENO_STP, NO_PLACE, l->base, data)
                                          : adreno_make(l->shader, ADRENO_LDP, data, l->base, NO_PLACE);
    access->spaces = SPACE_SCRATCH;
    *adreno_fields(access) = (Fields){.type = adreno_unsigned_type(data.units == 1),
                                      .count = 1,
                                      .offset = far ? 0 : (int32_t)(address - l->base_address)};
    put(l, access);
    if (far)
        put(l, adreno_make_move(l->shader, l->base, adreno_number(l->base_address, 2)));
}

/* `places` are the one or two operands, all within reach. */
static void perform(Lowerer *l, const Place *places)
{
    if (l->at->op == IR_MOVE)
        put(l, adreno_make_move(l->shader, places[0], places[1]));
    else if (l->at->op == IR_SWAP)
        swap(l, places[0], places[1]);
    else
        access_slot(l, places[0]);
}

static void lower(Lowerer *l)
{
    const Instr *instr = l->at;
    Place places[2] = {NO_PLACE, NO_PLACE};
    places[0] = sized(instr->dest_count ? adreno_dest_place(instr->dests) : adreno_src_place(instr->srcs));
    if (instr->op == IR_MOVE || instr->op == IR_SWAP)
        places[1] = sized(adreno_src_place(&instr->srcs[instr->op == IR_SWAP]));
    else
        ENSURE(l->shader->context, places[0].cls != CLASS_SHARED);

    if (instr->op == IR_MOVE && places[0].units > 2) {
        for (unsigned unit = 0; unit < places[0].units; unit += 2)
            put(l, adreno_make_move(l->shader, (Place){CLASS_FULL, 2, places[0].at + unit},
                                    (Place){CLASS_SHARED, 2, places[1].at + unit}));
        return;
    }
    if (instr->op == IR_MOVE && out_of_reach(places[1]) && !out_of_reach(places[0])) {
        put(l, adreno_make(l->shader, ADRENO_SHR_B, places[0], whole(places[1]),
                           adreno_number(places[1].at % 2 * 16, 2)));
        return;
    }

    Place high[2], low[2];
    unsigned lowered = 0;
    for (unsigned i = 0; i < 2; i++) {
        if (!out_of_reach(places[i]))
            continue;
        Place *other = &places[1 - i];
        high[lowered] = whole(places[i]);
        low[lowered] = (Place){CLASS_FULL, 2, other->cls && other->at < 2 ? 2 : 0};
        if (other->cls && whole(*other).at == high[lowered].at)
            other->at = low[lowered].at + other->at % 2;
        places[i].at = low[lowered].at + places[i].at % 2;
        swap(l, high[lowered], low[lowered]);
        lowered++;
    }
    perform(l, places);
    while (lowered--)
        swap(l, high[lowered], low[lowered]);
}

static void lower_moves(Shader *shader)
{
    /* Selection and scheduling keep the demand low enough; private memory is no place for a wave's values. */
    if (shader->file_use[FILE_SHARED].slots)
        fail(shader->context, STATUS_INTERNAL, "more values are live than the shared registers hold");
    Lowerer l = {.shader = shader};
    struct FileUse *use = &shader->file_use[FILE_FIBER];
    if (use->slots) {
        l.base = (Place){CLASS_FULL, 2, round_up(use->used, 2)};
        l.base_address =
            round_up(shader->scratch_bytes, 4) + (2 * use->slots > OFFSET_RANGE ? OFFSET_RANGE : 0);
        use->used = l.base.at + 2;
        Instr *first = shader->first->first;
        l.at = first->op == IR_INPUT ? first->next : first;
        put(&l, adreno_make_move(shader, l.base, adreno_number(l.base_address, 2)));
    }
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->op != IR_MOVE && instr->op != IR_SWAP && instr->op != IR_SPILL &&
                instr->op != IR_RELOAD)
                continue;
            l.at = instr;
            lower(&l);
            ir_remove(instr);
        }
    }
}

const Pass adreno_lower_moves = {"lower-moves", lower_moves, false};
