/* Category 5 with a descriptor: unpacks the source vectors into requests for the shared texture unit.
 *
 * The first vector has two coordinates, or three with .3d; then the reference value, the layer, and the
 * divisor or the sample; and from its fifth place the gradients. The second has the offsets and then the
 * level or the bias. */
#include "sim/adreno/wave.h"

#include <math.h>

#include "sim/fixed_function.h"
#include "sim/texture.h"
#include "support/formats.h"

enum { GRADIENTS_AT = 4, MAX_COORDINATES = GRADIENTS_AT + 6, NOWHERE = -1, LOD_FRACTION_BITS = 8 };

typedef struct Sampling {
    Wave *wave;
    const AdrenoInstr *instr;
    const AdrenoOpcodeInfo *info;
    bool half, implicit_lod;
    int dimensions, reference_at, layer_at, last_at, level_at; /* places in the two vectors */
    int counts[3], offset_count;
    Vector first[MAX_COORDINATES], second[4], descriptors[2], a1, results[4];
    Lanes known;
} Sampling;

static bool has_gradients(AdrenoOpcode opcode)
{
    return adreno_opcodes[opcode].flags & ADRENO_OP_GRADIENTS;
}

static void find_places(Sampling *s)
{
    uint32_t flags = s->instr->flags;
    AdrenoOpcode opcode = s->instr->opcode;
    int count = s->dimensions = flags & ADRENO_FLAG_3D ? 3 : 2;
    s->reference_at = flags & ADRENO_FLAG_SHADOW ? count++ : NOWHERE;
    s->layer_at = flags & ADRENO_FLAG_ARRAY ? count++ : NOWHERE;
    s->last_at = flags & ADRENO_FLAG_PROJECT || opcode == ADRENO_ISAMM ? count++ : NOWHERE;
    if (has_gradients(opcode))
        count = MAX(count, GRADIENTS_AT) + 2 * s->dimensions;
    if (count > MAX_COORDINATES)
        wave_fault(s->wave, FAULT_CODE, "the coordinates overlap the gradients");
    s->counts[0] = !s->info->sources ? 0 : opcode == ADRENO_GETSIZE || flags & ADRENO_FLAG_VECTOR ? 1 : count;
    s->offset_count = flags & ADRENO_FLAG_OFFSETS ? s->dimensions : 0;
    s->level_at = s->info->sources > 1 ? s->offset_count : NOWHERE;
    s->counts[1] = s->offset_count + (s->level_at != NOWHERE);
    s->counts[2] = s->instr->src[2].kind ? 2 : 0;
}

static void read_sources(Sampling *s)
{
    Wave *wave = s->wave;
    const AdrenoInstr *instr = s->instr;
    int used = MAX(MAX(s->reference_at, s->layer_at), MAX(s->last_at, s->dimensions - 1));
    s->known = wave->active;
    for (int i = 0; i < s->counts[0]; i++) {
        bool whole_quad = s->implicit_lod && i < s->dimensions;
        wave_read(wave, component(instr->src[0], i),
                  s->implicit_lod ? whole_quads(wave->active) : wave->active, 0, &s->first[i]);
        Lanes known = vector_known(&s->first[i]);
        if (i <= used || i >= GRADIENTS_AT)
            s->known &= whole_quad ? ~whole_quads(~known) : known;
    }
    for (int i = 0; i < s->counts[1]; i++) {
        wave_read(wave, component(instr->src[1], i), wave->active, 0, &s->second[i]);
        s->known &= vector_known(&s->second[i]);
    }
    for (int i = 0; i < s->counts[2]; i++) {
        wave_read_known(wave, component(instr->src[2], i), wave->active, "the descriptor",
                        &s->descriptors[i]);
        s->known &= vector_known(&s->descriptors[i]);
    }
    if (instr->flags & ADRENO_FLAG_A1)
        wave_read_known(wave, adreno_register(ADRENO_REG_A1, true), wave->active, "a1.x", &s->a1);
}

static const Slot *lane_slot(const Sampling *s, unsigned lane, SlotKind kind)
{
    enum { SET_BITS = 3 };
    const AdrenoInstr *instr = s->instr;
    const ShaderCore *machine = s->wave->machine;
    bool is_sampler = kind == SLOT_IS_SAMPLER;
    uint32_t set = instr->set, index = is_sampler ? instr->sampler : instr->texture;
    if (!(instr->flags & ADRENO_FLAG_BINDLESS))
        wave_fault(s->wave, FAULT_BOUNDS, "no texture is bound outside a descriptor set");
    if (instr->flags & ADRENO_FLAG_A1) {
        set = is_sampler ? s->a1.lanes[lane] % 8 : set;
        if (is_sampler == machine->chip->encoding.a1_holds_sampler)
            index = s->a1.lanes[lane] >> SET_BITS;
    }
    if (s->counts[2]) {
        const uint32_t *indices = s->descriptors[is_sampler].lanes;
        index = indices[lane];
        if (!(instr->flags & ADRENO_FLAG_NONUNIFORM) && index != indices[first_lane(s->known)])
            wave_fault(s->wave, FAULT_UNDEFINED,
                       "the descriptor differs between fibers, and is not marked nonuniform");
    }
    return wave_slot(s->wave, set, index, kind);
}

static float real_at(const Sampling *s, const Vector *vector, int place, unsigned lane)
{
    return place == NOWHERE ? 0 : (float)float_operand(vector[place].lanes[lane], s->half);
}

static int32_t integer_at(const Sampling *s, const Vector *vector, int place, unsigned lane)
{
    return place == NOWHERE ? 0 : (int32_t)sign_extend(vector[place].lanes[lane], s->half ? 16 : 32);
}

static SampleRequest coordinates(const Sampling *s, unsigned lane)
{
    float divisor = s->last_at == NOWHERE ? 1 : real_at(s, s->first, s->last_at, lane);
    /* The hardware rounds a layer down, so a compiler adds a half. */
    SampleRequest request = {.layer = floorf(real_at(s, s->first, s->layer_at, lane)),
                             .has_reference = s->reference_at != NOWHERE,
                             .reference = real_at(s, s->first, s->reference_at, lane) / divisor};
    for (int i = 0; i < s->dimensions; i++)
        request.coord[i] = real_at(s, s->first, i, lane) / divisor;
    return request;
}

static SampleRequest make_request(const Sampling *s, unsigned lane)
{
    SampleRequest request = coordinates(s, lane);
    if (s->implicit_lod) {
        SampleRequest quad[4];
        for (unsigned i = 0; i < 4; i++)
            quad[i] = coordinates(s, (lane & ~3U) + i);
        texture_quad_gradients(quad);
        request = quad[lane % 4];
    }
    for (int i = 0; i < s->dimensions && has_gradients(s->instr->opcode); i++) {
        request.has_gradients = true;
        request.ddx[i] = real_at(s, s->first, GRADIENTS_AT + i, lane);
        request.ddy[i] = real_at(s, s->first, GRADIENTS_AT + s->dimensions + i, lane);
    }
    for (int i = 0; i < s->offset_count; i++)
        request.offset[i] = integer_at(s, s->second, i, lane);
    *(s->instr->opcode == ADRENO_SAMB ? &request.bias : &request.lod) =
        real_at(s, s->second, s->level_at, lane);
    return request;
}

/* isam.v reads consecutive elements of its own type, whatever the format. */
static void fetch_elements(const Sampling *s, const Slot *slot, unsigned lane, uint32_t texel[4])
{
    uint32_t bytes = type_bytes(s->instr->type);
    if (slot->image.dim != DIM_BUFFER || slot->element_bytes > bytes)
        wave_fault(s->wave, FAULT_CODE, "isam.v needs a buffer whose elements are no wider than its own");
    for (uint32_t i = 0; i < 4; i++) {
        uint64_t start = ((uint64_t)(s->first[0].lanes[lane] + (uint32_t)s->instr->offset) + i) * bytes;
        if (s->instr->mask >> i & 1 && start + bytes <= slot->size)
            texel[i] = texel_from_type(
                (uint32_t)read_integer(
                    device_bytes(s->wave->machine->device, slot->image.address + start, bytes), bytes),
                s->instr->type);
    }
}

static void fetch(const Sampling *s, const Image *image, unsigned lane, uint32_t texel[4])
{
    TexelAddress address = {.layer = integer_at(s, s->first, s->layer_at, lane),
                            .level = integer_at(s, s->second, s->level_at, lane),
                            .sample = integer_at(s, s->first, s->last_at, lane)};
    for (int i = 0; i < s->dimensions; i++)
        address.coord[i] =
            (int32_t)((uint32_t)integer_at(s, s->first, i, lane) +
                      (uint32_t)integer_at(s, s->second, i < s->offset_count ? i : NOWHERE, lane));
    texture_load(&(Route){s->wave->machine->device}, image, &address, texel);
}

static void query_size(const Sampling *s, const Image *image, unsigned lane, uint32_t texel[4])
{
    /* z shrinks with the level and w does not, so layers are read from w. */
    texture_query_size(image, (uint32_t)integer_at(s, s->first, 0, lane), texel);
    uint32_t layers = image->dim == DIM_CUBE ? image->layers / 6 : image->layers;
    texel[3] = image->dim == DIM_3D ? image->depth : layers;
    if (image->dim != DIM_3D)
        texel[2] = MAX(texel[3] >> (integer_at(s, s->first, 0, lane) & 31), 1);
}

static void filter(const Sampling *s, const Image *image, unsigned lane, uint32_t texel[4])
{
    Device *device = s->wave->machine->device;
    AdrenoOpcode opcode = s->instr->opcode;
    const Sampler *sampler = &lane_slot(s, lane, SLOT_IS_SAMPLER)->sampler;
    SampleRequest request = make_request(s, lane);
    if (opcode == ADRENO_GETLOD) {
        float lod[2];
        texture_query_lod(image, sampler, &request, lod);
        for (unsigned i = 0; i < 2; i++)
            texel[i] = (uint32_t)lrintf(ldexpf(fminf(fmaxf(lod[i], -128), 128), LOD_FRACTION_BITS));
    } else if (adreno_opcodes[opcode].flags & ADRENO_OP_GATHER) {
        texture_gather(&(Route){device}, image, sampler, &request, adreno_opcodes[opcode].number % 4, texel);
    } else {
        texture_sample(&(Route){device}, image, sampler, &request, texel);
    }
}

static void run_lane(const Sampling *s, unsigned lane, uint32_t texel[4])
{
    const Slot *slot = lane_slot(s, lane, SLOT_IS_TEXTURE);
    Image image = slot->image;
    image.arrayed = s->layer_at != NOWHERE;
    switch (s->instr->opcode) {
    case ADRENO_ISAM:
    case ADRENO_ISAML:
    case ADRENO_ISAMM:
        if (s->instr->flags & ADRENO_FLAG_VECTOR)
            fetch_elements(s, slot, lane, texel);
        else
            fetch(s, &image, lane, texel);
        break;
    case ADRENO_GETSIZE:
        query_size(s, &image, lane, texel);
        break;
    case ADRENO_GETBUF:
        texel[0] = image.width;
        break;
    case ADRENO_GETINFO:
        texel[2] = image.levels;
        texel[3] = image.samples;
        break;
    case ADRENO_GETPOS:
        wave_fault(s->wave, FAULT_CODE, "nothing confirms what this opcode computes");
    default:
        filter(s, &image, lane, texel);
    }
}

/* samgp0 to samgp3 share the work of one samgq, and write the same registers with no wait between them. Here
 * the last does it all. */
static bool leaves_work_to_next(const Wave *wave)
{
    AdrenoOpcode opcode = wave->instr->opcode;
    if (opcode == ADRENO_SAMGQ && wave->machine->state->kind == SHADER_VERTEX)
        wave_fault(wave, FAULT_CODE, "a vertex shader needs samgp0 to samgp3 in place of samgq");
    if (!has_gradients(opcode) || opcode == ADRENO_SAMGQ)
        return false;
    int direction = opcode == ADRENO_SAMGP0 ? 1 : -1;
    const AdrenoInstr *code = wave->machine->code;
    uint32_t other = wave->pc + direction;
    while (other < wave->machine->code_words && code[other].opcode == ADRENO_ALIAS_TEX)
        other += direction;
    if (other >= wave->machine->code_words || code[other].opcode != opcode + direction)
        wave_fault(wave, FAULT_CODE, "samgp0 to samgp3 must stand together");
    return opcode != ADRENO_SAMGP3;
}

void execute_texture(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    if (wave->alias_count && wave->alias_count != wave->aliases_promised)
        wave_fault(wave, FAULT_CODE, "the first alias.tex announced %u aliases, and %u came",
                   wave->aliases_promised, wave->alias_count);
    /* A sample into no register only warms the descriptor cache. */
    if (leaves_work_to_next(wave) || instr->dst[0].value == ADRENO_REG_NONE) {
        wave->alias_count = 0;
        return;
    }
    Sampling s;
    s.wave = wave;
    s.instr = instr;
    s.info = &adreno_opcodes[instr->opcode];
    s.half = is_half(instr->src[0]);
    s.implicit_lod = s.info->flags & ADRENO_OP_HELPERS && wave->machine->state->kind != SHADER_VERTEX;
    if (s.implicit_lod)
        require_whole_quads(wave);
    find_places(&s);
    read_sources(&s);
    memset(s.results, 0, sizeof(s.results));
    FOR_LANES (lane, s.known) {
        uint32_t texel[4] = {0};
        run_lane(&s, lane, texel);
        for (unsigned i = 0; i < 4; i++)
            s.results[i].lanes[lane] = texel_to_type(texel[i], instr->type);
    }
    for (unsigned i = 0; i < 4; i++)
        set_known(&s.results[i], s.known);
    wave_deliver(wave, instr->mask, s.results);
    for (unsigned i = 0; i < 3; i++)
        wave_hold(wave, instr->src[i], (uint32_t)s.counts[i], HAZARD_READ_EITHER);
    if (instr->flags & ADRENO_FLAG_A1)
        wave_hold(wave, adreno_register(ADRENO_REG_A1, true), 1, HAZARD_READ_EITHER);
    wave->alias_count = 0;
}

void execute_alias(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    ShaderCore *machine = wave->machine;
    if (instr->opcode == ADRENO_ALIAS_RT) {
        if (!wave->in_preamble || instr->src[0].kind == ADRENO_OPERAND_REGISTER)
            wave_fault(wave, FAULT_CODE,
                       "alias.rt belongs in the preamble, and takes a const or an immediate");
        Vector value;
        wave_read_known(wave, instr->src[0], 1, "the colour", &value);
        machine->machine->aliased_colors[instr->dst[0].value] = value.lanes[0];
        machine->machine->aliased_color_mask |= 1U << instr->dst[0].value;
        return;
    }
    /* Mesa's alias_mova_quirk and alias_predication_quirk. */
    if (wave->awaits_ul)
        wave_fault(wave, FAULT_CODE, "an erratum: alias.tex may hang between mova and (ul)");
    if (wave->predication != PREDICATION_OFF)
        wave_fault(wave, FAULT_CODE, "an erratum: alias.tex may hang under predication");
    if (!wave->alias_count)
        wave->aliases_promised = instr->count + 1U;
    if (wave->alias_count == wave->aliases_promised)
        wave_fault(wave, FAULT_CODE, "the first alias.tex announced only %u aliases", wave->aliases_promised);
    Alias *alias = &wave->aliases[wave->alias_count++];
    alias->name = instr->dst[0];
    if (instr->src[0].kind == ADRENO_OPERAND_REGISTER && instr->src[0].value == ADRENO_REG_NONE)
        set_known(&alias->value, 0);
    else
        wave_read(wave, instr->src[0], whole_quads(wave->active), 0, &alias->value);
}

void wave_prefetch(Wave *wave, const Prefetch *prefetch, const uint32_t *s, const uint32_t *t)
{
    uint32_t set = prefetch->set;
    const Image *image = &wave_slot(wave, set, prefetch->texture, SLOT_IS_TEXTURE)->image;
    const Sampler *sampler = &wave_slot(wave, set, prefetch->sampler, SLOT_IS_SAMPLER)->sampler;
    Vector results[4];
    for (unsigned first = 0; first < wave->batch->count; first += 4) {
        SampleRequest quad[4] = {0};
        for (unsigned i = 0; i < 4; i++) {
            quad[i].coord[0] = f32_from_bits(s[first + i]);
            quad[i].coord[1] = f32_from_bits(t[first + i]);
        }
        texture_quad_gradients(quad);
        for (unsigned i = 0; i < 4; i++) {
            uint32_t texel[4];
            texture_sample(&(Route){wave->machine->device}, image, sampler, &quad[i], texel);
            bool narrows = prefetch->half && !format_is_integer(format_from_id(image->format));
            for (unsigned c = 0; c < 4; c++)
                results[c].lanes[first + i] =
                    texel_to_type(texel[c], narrows ? ADRENO_TYPE_F16 : ADRENO_TYPE_U32);
        }
    }
    for (unsigned c = 0; c < 4; c++) {
        if (!(prefetch->mask >> c & 1))
            continue;
        AdrenoOperand reg = adreno_register(prefetch->reg + c, prefetch->half);
        set_known(&results[c], ALL_LANES);
        wave_write(wave, reg, wave->active, 0, &results[c]);
        wave_hold(wave, reg, 1, HAZARD_RESULT_SY);
    }
    clock_prefetch(wave, prefetch);
}
