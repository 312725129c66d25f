/* Decoding descriptors: the texture unit is given only what can be read from the hardware's words. */
#include "sim/adreno/descriptor_fields.h"
#include "sim/adreno/launch_side.h"

enum { LAST_COLOR_FORMAT = 123 };

/* The hardware's format numbers, by the widths of the channels from bit 0 up. */
static const struct {
    uint8_t bits[4];
    uint8_t unorm, snorm, uint, sint, real;
} format_numbers[] = {
    {{8}, 0x03, 0x04, 0x05, 0x06, 0},
    {{8, 8}, 0x0f, 0x10, 0x11, 0x12, 0},
    {{8, 8, 8}, 0x21, 0x22, 0x23, 0x24, 0},
    {{8, 8, 8, 8}, 0x30, 0x32, 0x33, 0x34, 0},
    {{16}, 0x15, 0x16, 0x18, 0x19, 0x17},
    {{16, 16}, 0x43, 0x44, 0x46, 0x47, 0x45},
    {{16, 16, 16}, 0x58, 0x59, 0x5b, 0x5c, 0x5a},
    {{16, 16, 16, 16}, 0x60, 0x61, 0x63, 0x64, 0x62},
    {{32}, 0, 0, 0x4b, 0x4c, 0x4a},
    {{32, 32}, 0, 0, 0x68, 0x69, 0x67},
    {{32, 32, 32}, 0, 0, 0x72, 0x73, 0x74},
    {{32, 32, 32, 32}, 0, 0, 0x83, 0x84, 0x82},
    {{4, 4, 4, 4}, 0x08, 0, 0, 0, 0},
    {{5, 5, 5, 1}, 0x0a, 0, 0, 0, 0},
    {{1, 5, 5, 5}, 0x0c, 0, 0, 0, 0},
    {{5, 6, 5}, 0x0e, 0, 0, 0, 0},
    {{10, 10, 10, 2}, 0x36, 0x39, 0x3a, 0x3b, 0},
    {{11, 11, 10}, 0, 0, 0, 0, 0x42},
    {{9, 9, 9}, 0, 0, 0, 0, 0x35},
};

/* For each SWAP, the channels from bit 0 up. */
static const uint8_t channel_orders[4][4] = {{0, 1, 2, 3}, {2, 1, 0, 3}, {3, 0, 1, 2}, {3, 2, 1, 0}};

static uint8_t format_number(const uint8_t bits[4], FormatType type)
{
    for (size_t i = 0; i < COUNT_OF(format_numbers); i++) {
        const uint8_t numbers[] = {
            [FORMAT_UNORM] = format_numbers[i].unorm, [FORMAT_SRGB] = format_numbers[i].unorm,
            [FORMAT_SNORM] = format_numbers[i].snorm, [FORMAT_UINT] = format_numbers[i].uint,
            [FORMAT_SINT] = format_numbers[i].sint,   [FORMAT_SFLOAT] = format_numbers[i].real,
            [FORMAT_UFLOAT] = format_numbers[i].real};
        if (memcmp(format_numbers[i].bits, bits, 4) == 0)
            return numbers[type];
    }
    return 0;
}

uint32_t adrenosim_format_word(const Format *format)
{
    for (uint32_t swap = 0; format && swap < 4; swap++) {
        uint8_t bits[4];
        uint32_t next = 0, word = 0;
        bool in_order = true;
        for (unsigned i = 0; i < 4; i++) {
            FormatChannel channel = format->channels[channel_orders[swap][i]];
            in_order &= !channel.bits || channel.offset == next;
            next += bits[i] = channel.bits;
        }
        if (!in_order || !format_number(bits, format->type))
            continue;
        put_field(&word, FORMAT, format_number(bits, format->type));
        put_field(&word, SWAP, swap);
        put_field(&word, SRGB, format->type == FORMAT_SRGB);
        return word;
    }
    return 0;
}

const Format *adrenosim_texture_format(const uint32_t *words)
{
    uint32_t wanted = 0;
    put_field(&wanted, FORMAT, get_field(words, FORMAT));
    put_field(&wanted, SWAP, get_field(words, SWAP));
    put_field(&wanted, SRGB, get_field(words, SRGB));
    for (uint32_t id = 1; id <= LAST_COLOR_FORMAT; id++)
        if (adrenosim_format_word(format_from_id(id)) == wanted)
            return format_from_id(id);
    return NULL;
}

static void decode_texture(Slot *slot, const uint32_t *words)
{
    static const ImageDim dims[] = {DIM_1D, DIM_2D, DIM_CUBE, DIM_3D, DIM_BUFFER};
    const Format *format = adrenosim_texture_format(words);
    if (!format) {
        slot->kind = SLOT_IS_EMPTY;
        return;
    }
    Image *image = &slot->image;
    *image =
        (Image){.address = get_field(words, BASE_LOW) | (uint64_t)get_field(words, BASE_HIGH) << 32,
                .format = format->id,
                .dim = get_field(words, SAMPLES_LOG2) ? DIM_2D_MULTISAMPLED : dims[get_field(words, TYPE)],
                .height = 1,
                .depth = 1,
                .layers = 1,
                .samples = 1U << get_field(words, SAMPLES_LOG2),
                .levels = get_field(words, LAST_LEVEL) + 1};
    slot->element_bytes = format->bytes;
    if (image->dim == DIM_BUFFER) {
        image->address += (uint64_t)get_field(words, START_TEXELS) * format->bytes;
        image->width = get_field(words, BUFFER_TEXELS);
        slot->size = (uint64_t)image->width * format->bytes;
        return;
    }
    image->width = get_field(words, WIDTH);
    image->height = get_field(words, HEIGHT);
    *(image->dim == DIM_3D ? &image->depth : &image->layers) =
        get_field(words, DEPTH) * (image->dim == DIM_CUBE ? 6 : 1);
    image->arrayed = get_field(words, DEPTH) > 1 && image->dim != DIM_3D;
}

static void decode_sampler(Slot *slot, const uint32_t *words)
{
    slot->sampler = (Sampler){
        .magnify = get_field(words, MAGNIFY),
        .minify = get_field(words, MINIFY),
        .mipmap = get_field(words, MIP_LINEAR),
        .wrap = {wrap_modes[get_field(words, WRAPS[0])], wrap_modes[get_field(words, WRAPS[1])],
                 wrap_modes[get_field(words, WRAPS[2])]},
        .border = get_field(words, BORDER),
        .compare = get_field(words, COMPARE),
        .unnormalized = get_field(words, UNNORMALIZED),
        .min_lod = (float)get_field(words, MIN_LOD) / LOD_UNITS,
        .max_lod = (float)get_field(words, MAX_LOD) / LOD_UNITS,
        .lod_bias = (float)sign_extend(get_field(words, LOD_BIAS), LOD_BIAS.bits) / LOD_UNITS,
    };
}

static void decode_uniform_buffer(Slot *slot, const uint32_t *words)
{
    slot->image.address = get_field(words, UNIFORM_LOW) | (uint64_t)get_field(words, UNIFORM_HIGH) << 32;
    slot->size = 16 * (uint64_t)get_field(words, UNIFORM_VEC4S);
}

SlotTable decode_descriptors(Arena *arena, DescriptorTable table)
{
    SlotTable decoded = {NEW_ARRAY(arena, Slot, table.count), table.count};
    for (uint32_t i = 0; i < table.count; i++) {
        Slot *slot = &decoded.slots[i];
        slot->kind = table.slots[i].kind;
        if (slot->kind == SLOT_IS_TEXTURE)
            decode_texture(slot, table.slots[i].words);
        else if (slot->kind == SLOT_IS_SAMPLER)
            decode_sampler(slot, table.slots[i].words);
        else if (slot->kind == SLOT_IS_UNIFORM_BUFFER)
            decode_uniform_buffer(slot, table.slots[i].words);
    }
    return decoded;
}

const Slot *wave_slot(const Wave *wave, uint32_t set, uint32_t index, SlotKind kind)
{
    static const char *const kinds[] = {[SLOT_IS_UNIFORM_BUFFER] = "uniform buffer",
                                        [SLOT_IS_TEXTURE] = "storage buffer or image",
                                        [SLOT_IS_SAMPLER] = "sampler"};
    const LaunchSide *side = wave_machine(wave)->launch_side;
    const SlotTable *table = set == NOT_BINDLESS ? &side->plain_buffers : &side->sets[set];
    if (index >= table->count || table->slots[index].kind != kind)
        wave_fault(wave, FAULT_BOUNDS, "no %s is bound in slot %u", kinds[kind], index);
    return &table->slots[index];
}
