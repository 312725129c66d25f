/* The order of workgroups. A dispatch goes in rounds, over the workgroups that are resident.
 *
 * First they all run at once, on memory that does not change, each until it ends or needs to communicate: by
 * an atomic, or by polling. Then those that communicate take short turns, alone and in a seeded order, while
 * the stores of all trickle into memory. This is the scheme of Devietti et al., "DMP: Deterministic Shared
 * Memory Multiprocessing" (2009). */
#include "sim/cores.h"

enum {
    FIRST_WINDOW = 64, /* resident workgroups. More come if they are brief, or if all are waiting */
    MAX_BRIEF_WINDOW = 1024,
    MAX_WINDOW = 4096,
    BRIEF_ROUND = 1 << 15, /* steps */
    SLICE = 4096,          /* steps between looks at the other threads */
    FIRST_SLICE = 512,
    LONGEST_TURN = 256,       /* steps of a workgroup that communicates */
    TURNS_OF_ROUND = 1 << 16, /* the steps of all those turns */
    QUIET_STEPS = 1024,       /* without communicating, after which it runs with the others again */
    MAX_PENDING_LINES = 1 << 14,
    MAX_BACK_OFF = 5, /* one whose turns change nothing is passed over, up to 2 to this power times */
};

#define RESIDENT_BYTES ((size_t)1 << 30)

typedef struct Workgroup {
    uint64_t number;
    PooledCore *core; /* NULL before it starts, and once it has ended */
    bool has_started, has_ended, communicates;
    uint32_t turn; /* its length */
    uint32_t back_off;
    uint64_t last_communicated; /* in the core's steps */
    StoreBuffer stores;
    uint8_t
        padding[128]; /* neighbours run on different threads, and must share no line of the host's cache */
} Workgroup;

typedef struct Dispatch {
    Device *device;
    const ShaderStage *stage;
    Cores *cores;
    VEC(Workgroup *) groups; /* the first `resident` are, oldest first; the others are for reuse */
    uint32_t resident;
    uint64_t started, total;
    uint64_t random;
    Workgroup *alone; /* whose turn it is */
    bool progressed;  /* memory has changed, or a workgroup has ended */
} Dispatch;

typedef struct GroupRun {
    const ShaderStage *stage;
    Workgroup *group;
} GroupRun;

static void run_turn(PooledCore *core, void *data)
{
    const ShaderStage *stage = ((GroupRun *)data)->stage;
    Workgroup *group = ((GroupRun *)data)->group;
    if (!group->has_started) {
        uint64_t row = group->number / stage->groups[0];
        uint32_t id[3] = {(uint32_t)(group->number % stage->groups[0]), (uint32_t)(row % stage->groups[1]),
                          (uint32_t)(row / stage->groups[1])};
        for (unsigned axis = 0; axis < 3; axis++)
            id[axis] += stage->first_group[axis];
        group->has_started = true;
        port_open(core->core.port, &group->stores);
        store_buffer_reserve(&group->stores, core->core.device->context, core->lines_stored);
        stage->executor->start_workgroup(core->self, id);
    }
    core->core.port->communicates = core->core.port->changed_memory = false;
    core->core.pause_at = core->core.device->statistics.instructions + group->turn;
    group->has_ended = stage->executor->run_workgroup(core->self);
    core->lines_stored = group->stores.count;
}

static void retire(Dispatch *dispatch, Workgroup *group, uint32_t thread)
{
    cores_give_back(dispatch->cores, thread, group->core);
    group->core = NULL;
    group->communicates = false;
}

static void run_with_others(void *data, uint32_t job, uint32_t thread)
{
    Dispatch *dispatch = data;
    Workgroup *group = dispatch->groups.items[job];
    if (!group->core && !(group->core = cores_take(dispatch->cores, job, thread, group->number)))
        return;
    group->turn = group->number ? SLICE : FIRST_SLICE;
    while (!group->communicates && group->stores.count < MAX_PENDING_LINES) {
        if (!cores_run(dispatch->cores, job, thread, group->core, run_turn,
                       &(GroupRun){dispatch->stage, group}))
            return;
        if (group->has_ended) {
            retire(dispatch, group, thread);
            return;
        }
        group->communicates = group->core->core.port->communicates;
        group->last_communicated = group->core->steps;
    }
    port_pause(group->core->core.port, &group->core->core.device->memory);
}

static void run_alone(void *data, uint32_t job, uint32_t thread)
{
    Dispatch *dispatch = data;
    cores_run(dispatch->cores, job, thread, dispatch->alone->core, run_turn,
              &(GroupRun){dispatch->stage, dispatch->alone});
}

static void give_turn(Dispatch *dispatch, Workgroup *group)
{
    const MemoryPort *port = group->core->core.port;
    dispatch->alone = group;
    group->turn = 1 + random_below(&dispatch->random, LONGEST_TURN);
    cores_run_round(dispatch->cores, 1, true, run_alone, dispatch);
    bool changed =
        store_buffer_drain(&group->stores, dispatch->device, &dispatch->random) || port->changed_memory;
    dispatch->progressed |= changed;
    group->back_off = port->communicates && !changed ? MIN(group->back_off + 1, MAX_BACK_OFF) : 0;
    if (port->communicates)
        group->last_communicated = group->core->steps;
    group->communicates = group->core->steps - group->last_communicated < QUIET_STEPS;
    if (group->has_ended)
        retire(dispatch, group, 0);
}

/* All workgroups have waited for long. Their waits may be bounded, or they may never end. The step limit of
 * one tells which, much sooner than if they went on together. */
static void hurry_oldest(Dispatch *dispatch)
{
    Workgroup *oldest = dispatch->groups.items[0];
    while (!oldest->has_ended && !dispatch->progressed)
        give_turn(dispatch, oldest);
}

/* Returns whether any workgroup communicated. */
static bool take_turns(Dispatch *dispatch)
{
    Workgroup *busy[MAX_WINDOW];
    uint32_t count = 0, communicating = 0;
    for (uint32_t i = 0; i < dispatch->resident; i++) {
        Workgroup *group = dispatch->groups.items[i];
        communicating += group->communicates;
        if (group->communicates || group->stores.count)
            busy[count++] = group;
    }
    bool any = communicating;
    const RunStatistics *statistics = &dispatch->device->statistics;
    for (uint64_t end = statistics->instructions + TURNS_OF_ROUND;
         communicating && statistics->instructions < end;) {
        Workgroup **chosen = &busy[random_below(&dispatch->random, count)], *group = *chosen;
        if (group->communicates && !random_below(&dispatch->random, 1u << group->back_off)) {
            give_turn(dispatch, group);
            communicating -= !group->communicates;
        } else {
            dispatch->progressed |= store_buffer_drain(&group->stores, dispatch->device, &dispatch->random);
        }
        if (!group->communicates && !group->stores.count)
            *chosen = busy[--count];
    }
    while (count) {
        Workgroup **chosen = &busy[random_below(&dispatch->random, count)];
        dispatch->progressed |= store_buffer_drain(&(*chosen)->stores, dispatch->device, NULL);
        *chosen = busy[--count];
    }
    return any;
}

static void admit_workgroups(Dispatch *dispatch, uint32_t window)
{
    Arena *arena = &dispatch->device->context->scratch;
    for (; dispatch->resident < window && dispatch->started < dispatch->total; dispatch->resident++) {
        if (dispatch->resident == dispatch->groups.count)
            PUSH(arena, dispatch->groups, NEW(arena, Workgroup));
        Workgroup *group = dispatch->groups.items[dispatch->resident];
        memset(group, 0, offsetof(Workgroup, stores));
        group->number = dispatch->started++;
    }
}

static void drop_ended(Dispatch *dispatch)
{
    Workgroup **groups = dispatch->groups.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dispatch->resident; i++) {
        Workgroup *group = groups[i];
        if (group->has_ended)
            continue;
        groups[i] = groups[kept];
        groups[kept++] = group;
    }
    dispatch->progressed |= kept < dispatch->resident;
    dispatch->resident = kept;
}

static void run_rounds(Context *context, void *data)
{
    (void)context;
    Dispatch *dispatch = data;
    Device *device = dispatch->device;
    bool in_order = device->in_order || dispatch->stage->is_direct;
    uint32_t most = (uint32_t)MIN(MAX(RESIDENT_BYTES / cores_bytes_each(dispatch->cores), 1), MAX_WINDOW);
    uint32_t window = in_order ? 1 : MIN(FIRST_WINDOW, most);
    uint64_t last_progress = device->statistics.instructions;
    bool is_stalled = false;
    while (dispatch->resident || dispatch->started < dispatch->total) {
        uint64_t start = device->statistics.instructions;
        dispatch->progressed = false;
        admit_workgroups(dispatch, window);
        cores_run_round(dispatch->cores, dispatch->resident, false, run_with_others, dispatch);
        bool is_brief = device->statistics.instructions - start < BRIEF_ROUND;
        if (is_stalled)
            hurry_oldest(dispatch);
        bool communicated = take_turns(dispatch);
        drop_ended(dispatch);
        if (dispatch->progressed)
            last_progress = device->statistics.instructions;
        bool all_wait = communicated && !dispatch->progressed;
        bool can_grow = window < most && dispatch->started < dispatch->total;
        is_stalled =
            all_wait && !can_grow && device->statistics.instructions - last_progress > device->step_limit;
        if (all_wait || (is_brief && !communicated && !in_order && window < MAX_BRIEF_WINDOW))
            window = MIN(2 * window, most);
    }
}

static void dispatch_on(Cores *cores, void *data)
{
    Dispatch *dispatch = data;
    Context *context = dispatch->device->context;
    dispatch->cores = cores;
    cores_foresee(cores, dispatch->total);
    Status status = context_run(context, run_rounds, dispatch);
    cores_stop_threads(cores); /* memory is slower to free while they run */
    for (uint32_t i = 0; i < dispatch->groups.count; i++)
        store_buffer_release(&dispatch->groups.items[i]->stores);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
}

void device_dispatch(Device *device, const ShaderStage *stage)
{
    const uint32_t *groups = stage->groups;
    if (!groups[0] || !groups[1] || !groups[2])
        return;
    device_foresee(device, (double)groups[0] * groups[1] * groups[2]);
    if (stage->executor->run_all_workgroups) {
        stage->executor->run_all_workgroups(stage->state);
        return;
    }
    uint64_t total = (uint64_t)groups[0] * groups[1] * groups[2];
    with_cores(device, stage, dispatch_on,
               &(Dispatch){device, stage, .total = total, .random = device->seed});
}
