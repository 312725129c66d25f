/* A value counts whole from its definition to its last use, so a vector and its components count twice
 * while both live. That errs on the safe side. */
#include "codegen/schedule/pressure.h"

Pressure pressure_new(Shader *shader)
{
    Arena *arena = &shader->context->scratch;
    Pressure p = {
        .shader = shader, .classes = shader->machine->classes, .live = liveness_of_values(shader, NULL)};
    p.live_at = NEW_ARRAY(arena, uint32_t, shader->value_count);
    p.values = RAW_ARRAY(arena, const Value *, shader->value_count);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_DESTS (dest, instr)
                p.values[dest->id] = dest;
        }
    }
    return p;
}

static void set_live(Pressure *p, const Value *value, bool live)
{
    if (value && pressure_is_live(p, value) != live) {
        p->live_at[value->id] = live ? p->stamp : 0;
        pressure_add(p, &p->now, value, live ? 1 : -1);
    }
}

void pressure_at_end_of(Pressure *p, const Block *block)
{
    p->stamp++;
    p->now = p->peak = (Units){0};
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        for (unsigned i = 0; i < 2 && block->edges[cfg].succs[i]; i++) {
            Block *succ = block->edges[cfg].succs[i];
            const LiveSet *live = &p->live->live_in[succ->index];
            for (uint32_t v = 0; v < live->count; v++) {
                if (p->live_at[live->items[v]] != p->stamp &&
                    ir_value_cfg(p->shader, p->values[live->items[v]]) == cfg)
                    set_live(p, p->values[live->items[v]], true);
            }
            uint32_t edge = ir_pred_index(succ, cfg, block);
            IR_FOR_PHIS (phi, succ) {
                if (ir_value_cfg(p->shader, phi->dests) == cfg)
                    set_live(p, ir_src(phi, edge), true);
            }
        }
    }
}

Units pressure_step_back(Pressure *p, const Instr *instr)
{
    Units at = p->now;
    IR_FOR_DESTS (dest, instr) {
        if (pressure_is_live(p, dest))
            set_live(p, dest, false);
        else
            pressure_add(p, &at, dest, 1);
    }
    IR_FOR_SRCS (src, instr)
        set_live(p, src->value, true);
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++) {
        at.in[file] = MAX(at.in[file], p->now.in[file]);
        p->peak.in[file] = MAX(p->peak.in[file], at.in[file]);
    }
    return at;
}
