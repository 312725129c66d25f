/* Fills the const file: with stc and ldc.k in the preamble, and with uploads that the driver is asked for. */
#include "adreno/select/consts.h"

#include "adreno/select/descriptors.h"

enum { MAX_STC_OFFSET = 255 };
/* An indirect draw of no instances uploads its parameters under the constlen of the vertex shader before it,
 * and hangs if they lie beyond. Mesa gives every vertex shader this much (tu_shader.cc). */
enum { LEAST_VERTEX_CONST_VEC4S = 8 };

void adreno_store_consts(Selector *s, uint32_t first, const SelOperand *parts, unsigned count)
{
    Instr *stc = adreno_new(s, ADRENO_STC, false, 0, 2);
    *adreno_fields(stc) =
        (Fields){.type = ADRENO_TYPE_U32, .count = (uint8_t)count, .offset = first & MAX_STC_OFFSET};
    ir_set_src(&stc->srcs[1], adreno_collect(s, parts, count));
    if (first > MAX_STC_OFFSET) {
        adreno_fields(stc)->flags = ADRENO_FLAG_A1;
        adreno_use_address(s, stc, 1, literal(first & ~MAX_STC_OFFSET, true));
    }
    adreno_put(s, stc);
}

static void copy_range(Selector *s, UboRange range, uint32_t flags)
{
    Instr *ldc = adreno_new(s, ADRENO_LDC_K, false, 0, 3);
    *adreno_fields(ldc) = (Fields){
        .flags = flags, .set = (uint8_t)range.set, .count = (uint8_t)((range.end - range.start) / 4)};
    adreno_set_index(s, &ldc->srcs[0], literal(range.start / 4, false));
    adreno_set_index(s, &ldc->srcs[2], literal(range.slot, false));
    adreno_use_address(s, ldc, 1, literal(range.first, true));
    adreno_put(s, ldc);
}

void adreno_load_consts(Selector *s)
{
    Arena *arena = &s->shader->context->arena;
    const PreamblePlan *plan = s->plan;
    AdrenoLaunch *launch = s->launch;
    const AdrenoUpload blocks[] = {
        {ADRENO_BLOCK_PARAMETERS, 0, plan->parameters, 0},
        {ADRENO_BLOCK_PUSH, 0, plan->push_dwords, plan->push},
        {ADRENO_BLOCK_DATA, 0, plan->data == NO_CONST ? 0 : divide_up(s->shader->constant_data.count, 4),
         plan->data},
        {ADRENO_BLOCK_IMMEDIATES, 0, launch->immediates.count, plan->literals},
    };
    for (const AdrenoUpload *block = blocks; block < blocks + COUNT_OF(blocks); block++) {
        if (block->count && s->chip->preamble_loads_consts) {
            uint32_t index = launch->buffers.count;
            PUSH(arena, launch->buffers, (AdrenoBuffer){block->block, 0, index});
            copy_range(s, (UboRange){0, index, 0, round_up(block->count, 4), block->first, 0}, 0);
        } else if (block->count) {
            PUSH(arena, launch->uploads, *block);
        }
    }
    for (uint32_t i = 0; i < plan->range_count; i++)
        copy_range(s, plan->ranges[i], ADRENO_FLAG_BINDLESS);
    launch->const_vec4s = round_up(plan->literals + launch->immediates.count, CONST_ALIGN) / 4;
    if (s->shader->interface.stage == STAGE_VERTEX)
        launch->const_vec4s = MAX(launch->const_vec4s, LEAST_VERTEX_CONST_VEC4S);
}
