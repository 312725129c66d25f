/* Values give dependences directly. All else that has state is a *track*: each unit of a physical
 * register, each kind of memory, and the order of effects. A track's readers may pass one another, and so
 * may the instructions that merely clobber it. */
#include "codegen/schedule/dependences.h"

enum {
    TRACK_EFFECTS,
    TRACK_DEVICE_MEMORY,
    TRACK_SHARED_MEMORY,
    TRACK_PRIVATE_MEMORY,
    TRACK_CONSTANT_MEMORY,
    FIRST_REGISTER_TRACK,
    TRACKS_PER_CLASS = 32, /* a pinned register is known by its unit modulo this */
    EVEN_UNITS = 0x55555555,
    NO_SOURCE = -1,
};

typedef struct Track {
    uint32_t stamp;
    uint32_t writer;            /* 1 + a node */
    uint32_t readers, clobbers; /* lists in Dependences.links, since the writer */
} Track;

typedef struct TrackLink {
    uint32_t node, next;
} TrackLink;

Dependences dependences_new(Shader *shader)
{
    Arena *arena = &shader->context->scratch;
    uint32_t count = FIRST_REGISTER_TRACK + shader->machine->class_count * TRACKS_PER_CLASS;
    count += shader->allocated ? MAX_REGISTER_FILES * MAX_FILE_UNITS : 0;
    return (Dependences){.shader = shader, .tracks = NEW_ARRAY(arena, Track, count)};
}

/* Makes the newest node depend on `earlier`. */
static inline void depend(Dependences *g, uint32_t earlier, uint32_t latency)
{
    uint32_t later = g->nodes.count - 1;
    Node *node = &g->nodes.items[earlier];
    Dependence *newest = &g->edges.items[node->dependents];
    if (earlier == later)
        return;
    if (node->dependents && newest->later == later) {
        newest->latency = MAX(newest->latency, latency);
        return;
    }
    PUSH(&g->shader->context->scratch, g->edges, (Dependence){later, latency, node->dependents});
    node->dependents = g->edges.count - 1;
    LAST(g->nodes).waiting++;
}

static void depend_on_list(Dependences *g, uint32_t link)
{
    for (; link; link = g->links.items[link].next)
        depend(g, g->links.items[link].node, 0);
}

static void join_list(Dependences *g, uint32_t *list)
{
    PUSH(&g->shader->context->scratch, g->links, (TrackLink){g->nodes.count - 1, *list});
    *list = g->links.count - 1;
}

static Track *track_at(const Dependences *g, unsigned index)
{
    Track *track = &g->tracks[index];
    if (track->stamp != g->stamp)
        *track = (Track){.stamp = g->stamp};
    return track;
}

static void read_track(Dependences *g, unsigned index, int src)
{
    Track *track = track_at(g, index);
    const Instr *reader = LAST(g->nodes).instr;
    if (track->writer) {
        const Instr *writer = g->nodes.items[track->writer - 1].instr;
        const Family *family = g->shader->target->family;
        depend(g, track->writer - 1,
               src == NO_SOURCE ? 0 : family->latency(g->shader, writer, reader, (unsigned)src));
    }
    depend_on_list(g, track->clobbers);
    join_list(g, &track->readers);
}

static void write_track(Dependences *g, unsigned index, bool only_clobbers)
{
    Track *track = track_at(g, index);
    if (track->writer)
        depend(g, track->writer - 1, 0);
    depend_on_list(g, track->readers);
    if (only_clobbers) {
        join_list(g, &track->clobbers);
        return;
    }
    depend_on_list(g, track->clobbers);
    *track = (Track){.stamp = g->stamp, .writer = g->nodes.count};
}

/* The track of a unit of a physical register. */
static unsigned register_track(const MachineInfo *machine, unsigned cls, unsigned unit)
{
    const RegisterClass *info = &machine->classes[cls];
    if (info->pinned)
        return FIRST_REGISTER_TRACK + cls * TRACKS_PER_CLASS + unit % TRACKS_PER_CLASS;
    return FIRST_REGISTER_TRACK + machine->class_count * TRACKS_PER_CLASS + info->file * MAX_FILE_UNITS +
           unit % MAX_FILE_UNITS;
}

static bool is_in_graph(const Dependences *g, const Instr *instr)
{
    return instr->index < g->nodes.count && g->nodes.items[instr->index].instr == instr;
}

/* A split or collect takes no time, so latency is asked of the instructions on either side of it. */
static void depend_on_value(Dependences *g, const Src *src)
{
    const Instr *def = src->value->def;
    if (!is_in_graph(g, def))
        return;
    const Instr *producer = def->op == IR_SPLIT ? ir_src(def, 0)->def : def;
    const Src *use = src->user->op == IR_COLLECT ? src->user->dests->uses : src;
    bool is_timed = use && use->user->op != IR_PHI && use->user->op != IR_SPLIT &&
                    use->user->op != IR_COLLECT && producer->op != IR_COLLECT && producer->op != IR_SPLIT &&
                    producer->op != IR_PHI;
    const Family *family = g->shader->target->family;
    depend(g, def->index,
           is_timed ? family->latency(g->shader, producer, use->user, (unsigned)(use - use->user->srcs)) : 0);
}

static void add_register_dependences(Dependences *g, const Instr *instr)
{
    const RegisterClass *classes = g->shader->machine->classes;
    bool allocated = g->shader->allocated;
    unsigned stride = g->has_halves ? 1 : 2;
    IR_FOR_SRCS (src, instr) {
        if (src->value && !classes[src->cls].pinned) {
            depend_on_value(g, src);
        } else if ((src->value || src->kind == SRC_REGISTER) && (allocated || classes[src->cls].pinned)) {
            unsigned reg = src->value ? src->value->reg : src->reg;
            for (unsigned unit = reg; unit < reg + MAX(src->units, 1U); unit += stride)
                read_track(g, register_track(g->shader->machine, src->cls, unit), (int)(src - instr->srcs));
        }
    }
    IR_FOR_DESTS (dest, instr) {
        unsigned units = allocated || classes[dest->cls].pinned ? MAX(ir_units(dest), 1U) : 0;
        for (unsigned i = 0; i < units; i += stride)
            write_track(g, register_track(g->shader->machine, dest->cls, dest->reg + i), false);
    }
    for (uint32_t clobbers = ir_op_info(g->shader, instr->op)->clobbers; clobbers; clobbers &= clobbers - 1) {
        unsigned cls = lowest_bit(clobbers);
        for (uint32_t units = g->pinned_units[cls] & (g->has_halves ? UINT32_MAX : EVEN_UNITS); units;
             units &= units - 1)
            write_track(g, register_track(g->shader->machine, cls, lowest_bit(units)), true);
    }
}

static void add_memory_dependences(Dependences *g, const Instr *instr)
{
    static const uint16_t spaces_of[FIRST_REGISTER_TRACK] = {
        [TRACK_DEVICE_MEMORY] = SPACES_DEVICE | SPACE_UNIFORM,
        [TRACK_SHARED_MEMORY] = SPACE_SHARED,
        [TRACK_PRIVATE_MEMORY] = SPACE_SCRATCH | SPACE_LOCAL,
        [TRACK_CONSTANT_MEMORY] = SPACE_PUSH | SPACE_CONSTANT,
    };
    uint32_t flags = ir_op_flags(g->shader, instr);
    bool writes = flags & OP_WRITES || instr->flags & INSTR_VOLATILE;
    if (writes || flags & OP_EFFECT)
        write_track(g, TRACK_EFFECTS, false);
    if (!writes && (!(flags & OP_READS) || instr->flags & INSTR_REORDERS))
        return;
    for (unsigned track = TRACK_DEVICE_MEMORY; track < FIRST_REGISTER_TRACK; track++) {
        if (instr->spaces && !(instr->spaces & spaces_of[track]))
            continue;
        if (writes)
            write_track(g, track, false);
        else
            read_track(g, track, NO_SOURCE);
    }
}

static inline void note_register(Dependences *g, unsigned cls, unsigned reg, unsigned units)
{
    bool pinned = g->shader->machine->classes[cls].pinned;
    g->has_halves |= (pinned || g->shader->allocated) && (reg | units) % 2;
    for (unsigned unit = reg; pinned && unit < reg + MAX(units, 1U); unit++)
        g->pinned_units[cls] |= 1U << unit % TRACKS_PER_CLASS;
}

void dependences_find(Dependences *g, Instr *first, const Instr *last)
{
    Arena *arena = &g->shader->context->scratch;
    g->stamp++;
    g->has_halves = false;
    g->nodes.count = g->edges.count = g->links.count = 0;
    PUSH(arena, g->edges, (Dependence){0});
    PUSH(arena, g->links, (TrackLink){0});
    for (const Instr *instr = first; instr != last->next; instr = instr->next) {
        IR_FOR_SRCS (src, instr) {
            if (src->value || src->kind == SRC_REGISTER)
                note_register(g, src->cls, src->value ? src->value->reg : src->reg, src->units);
        }
        IR_FOR_DESTS (dest, instr)
            note_register(g, dest->cls, dest->reg, ir_units(dest));
    }
    for (Instr *instr = first; instr != last->next; instr = instr->next) {
        bool is_free = instr->op == IR_SPLIT || instr->op == IR_COLLECT;
        instr->index = g->nodes.count;
        PUSH(arena, g->nodes,
             (Node){.instr = instr,
                    .cycles = is_free ? 0 : g->shader->target->family->issue_cycles(g->shader, instr)});
        add_register_dependences(g, instr);
        add_memory_dependences(g, instr);
    }
}
