/* The global data share, as far as a primitive shader's streamout uses it: ds_ordered_count as a lock that
 * waves take in the order of their launch, and the counters that it guards. RDNA3 manual, 12.6.1 and 13.4.
 * Only the first active lane takes part. */
#include "sim/amd/launcher.h"
#include "sim/amd/memory_access.h"

/* IDs start just short of wrapping, so that neither 0 nor a narrower field passes for one. */
enum { ORDERED_IDS = 1 << 12, FIRST_ORDERED_ID = ORDERED_IDS - 2 };
enum { WAVE_RELEASE = 1 << 8, WAVE_DONE = 1 << 9 };

uint32_t amdsim_ordered_id(const Gds *gds)
{
    return (FIRST_ORDERED_ID + gds->turn) % ORDERED_IDS;
}

static void run_ordered_count(Wave *wave, Gds *gds, Graphics *graphics, uint32_t added)
{
    uint32_t offset = (uint32_t)wave->step->instr.offset;
    require(wave, !added && (!offset || offset == (WAVE_RELEASE | WAVE_DONE)),
            "ds_ordered_count is simulated only as a lock");
    require(wave, graphics->turn != TURN_OVER, "the wave has already passed its turn on");
    require(wave,
            amdsim_require_defined(wave, word_bits(get_sgpr(wave, AMD_M0)), "M0") == amdsim_ordered_id(gds),
            "M0 must be the wave's ordered ID");
    graphics->turn = offset ? TURN_OVER : TURN_TAKEN;
    gds->turn += offset != 0;
}

static uint32_t add_to_counter(Wave *wave, Gds *gds, const Graphics *graphics, uint32_t added)
{
    uint32_t offset = (uint32_t)wave->step->instr.offset;
    require(wave, offset % 4 == 0 && offset / 4 < FEEDBACK_BUFFERS, "this GS register is not simulated");
    require(wave, graphics->turn == TURN_TAKEN, "a streamout counter is used outside the wave's turn");
    uint32_t before = gds->written[offset / 4];
    gds->written[offset / 4] += added;
    return before;
}

void amdsim_execute_gds(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    Graphics *graphics = wave->machine->graphics;
    Gds *gds = graphics && graphics->vertices ? launcher_of(wave)->vertex.gds : NULL;
    require(wave, gds != NULL, "only a primitive shader with NGG_WAVE_ID_EN may use the global data share");
    require(wave, wave->exec != 0, "the global data share with no active lane is not simulated");
    bool is_lock = instr->op == AMD_DS_ORDERED_COUNT;
    bool releases = is_lock && graphics->turn == TURN_TAKEN;
    require(wave,
            wave->waits.done[QUEUE_LDS] >= (releases ? graphics->last_gds_ticket : graphics->lock_ticket),
            "the lock is taken, or released, with no wait on lgkmcnt");
    unsigned first = lowest_bit(wave->exec);
    Word added = get_vgpr(wave, instr->src[is_lock ? 0 : 1], first), result = {0, UINT32_MAX};
    amdsim_require_defined(wave, word_bits(added), "the value added");
    graphics->last_gds_ticket = wave->waits.issued[QUEUE_LDS] + 1;
    if (is_lock) {
        run_ordered_count(wave, gds, graphics, added.value);
        graphics->lock_ticket = graphics->last_gds_ticket;
    } else {
        result = defined(add_to_counter(wave, gds, graphics, added.value));
    }
    FOR_LANES (lane, wave->exec)
        for (unsigned i = 0; i < (is_lock ? 1 : 2); i++)
            set_vgpr(wave, instr->dst[0] + i, lane, lane == first && !i ? result : (Word){0, UINT32_MAX});
}
