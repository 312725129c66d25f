/* The port and the order of workgroups, driven by small state machines in place of a shader core. */
#include <stdarg.h>

#include "sim/executor.h"

#include <cmocka.h>

enum { NEAR = 1, FAR = 2, BUFFER_BYTES = 1 << 16, SEEDS = 40, STALE = 0, FRESH = 5 };

typedef struct Machine Machine;

/* Runs one step, and returns true once the workgroup has ended. */
typedef bool Step(Machine *machine);

typedef struct Trial {
    Step *step;
    uint32_t groups, threads;
    uint64_t seed;
    bool completes, invalidates; /* what a right program does */
    uint64_t data, flags;        /* two buffers */
    Device device;
    uint32_t words[BUFFER_BYTES / 4]; /* of `data`, afterwards */
    char message[512];
} Trial;

struct Machine {
    const Trial *trial;
    Core *core;
    uint32_t group, state, value;
    uint64_t tickets;
    bool is_blocked;
};

static Route route(Machine *machine, uint8_t through, uint8_t unit)
{
    return (Route){machine->core->device, machine->core->port, through, (NEAR | FAR) & ~through, unit};
}

static uint32_t load(Route way, uint64_t address)
{
    uint32_t value;
    memcpy(&value, port_load(&way, address, sizeof(value)), sizeof(value));
    return value;
}

static void store(Machine *machine, uint64_t address, uint32_t value)
{
    Route way = route(machine, 0, 0);
    way.ticket = ++machine->tickets;
    port_store(&way, address, &value, sizeof(value));
}

static void complete(Machine *machine)
{
    port_complete_stores(machine->core->port, 0, machine->tickets);
}

static bool is_ready(Machine *machine, PortNeed need)
{
    machine->is_blocked = !port_ready(machine->core->port, need);
    return !machine->is_blocked;
}

static uint32_t fetch_and_add(Machine *machine, uint64_t address)
{
    Route way = route(machine, 0, 0);
    uint64_t old = port_begin_atomic(&way, address, 4);
    port_end_atomic(&way, address, 4, old + 1);
    return (uint32_t)old;
}

static void *new_core(void *state, Core *core)
{
    Machine *machine = NEW(&core->device->context->scratch, Machine);
    *machine = (Machine){state, core};
    return machine;
}

static void start_workgroup(void *self, const uint32_t id[3])
{
    Machine *machine = self;
    *machine = (Machine){machine->trial, machine->core, id[0]};
}

static bool run_workgroup(void *self)
{
    Machine *machine = self;
    for (Turn turn; (turn = core_turn(machine->core, 1)).steps;) {
        for (; turn.steps; turn.steps--) {
            machine->is_blocked = false;
            bool has_ended = machine->trial->step(machine);
            machine->core->device->statistics.instructions += !machine->is_blocked;
            if (has_ended || machine->is_blocked)
                return has_ended;
        }
    }
    return false;
}

static void dispatch(Context *context, void *data)
{
    static const Executor executor = {new_core, start_workgroup, run_workgroup};
    Trial *trial = data;
    (void)context;
    device_dispatch(&trial->device, &(ShaderStage){&executor, trial, .groups = {trial->groups, 1, 1}});
}

static void launch(Context *context, void *data)
{
    Trial *trial = data;
    Device *device = &trial->device;
    device_init(device, context);
    device->seed = trial->seed;
    device->threads = trial->threads;
    device->step_limit = 200000;
    trial->data = memory_allocate(&device->memory, BUFFER_BYTES, "the data");
    trial->flags = memory_allocate(&device->memory, BUFFER_BYTES, "the flags");
    device_launch(device, dispatch, trial);
    memcpy(trial->words, device_bytes(device, trial->data, BUFFER_BYTES), BUFFER_BYTES);
}

static Status run(Trial *trial)
{
    Context context;
    context_init(&context, NULL);
    Status status = context_run(&context, launch, trial);
    memcpy(trial->message, context.message, sizeof(trial->message));
    context_release(&context);
    return status;
}

/* How many seeds leave `value` in a word. */
static unsigned seeds_that_give(Trial *trial, unsigned word, uint32_t value)
{
    unsigned count = 0;
    for (trial->seed = 0; trial->seed < SEEDS; trial->seed++) {
        assert_int_equal(run(trial), STATUS_OK);
        count += trial->words[word] == value;
    }
    return count;
}

/* Workgroup 1 stores and raises a flag. Workgroup 0 has read the old data, waits, and copies the new. */
static bool pass_message(Machine *machine)
{
    const Trial *trial = machine->trial;
    if (machine->group) {
        store(machine, trial->data, FRESH);
        if (trial->completes)
            complete(machine);
        store(machine, trial->flags, 1);
        return true;
    }
    if (!machine->state++)
        load(route(machine, NEAR | FAR, 0), trial->data);
    if (!is_ready(machine, NEED_COHERENT_LOAD) || !load(route(machine, 0, 0), trial->flags))
        return false;
    port_invalidate(machine->core->port, trial->invalidates ? NEAR | FAR : NEAR);
    store(machine, trial->data + LINE_BYTES, load(route(machine, NEAR | FAR, 0), trial->data));
    return true;
}

static void a_message_needs_its_wait_and_its_invalidation(void **state)
{
    (void)state;
    static Trial trial = {pass_message, 2, .completes = true, .invalidates = true};
    assert_int_equal(seeds_that_give(&trial, LINE_DWORDS, FRESH), SEEDS);
    trial.invalidates = false;
    assert_int_equal(seeds_that_give(&trial, LINE_DWORDS, STALE), SEEDS);
    trial.invalidates = true;
    trial.completes = false;
    assert_in_range(seeds_that_give(&trial, LINE_DWORDS, STALE), 1, SEEDS - 1);
}

/* Each stores its own word, and counts whether it then sees the other's. */
static bool store_then_load(Machine *machine)
{
    uint64_t flags = machine->trial->flags;
    if (!machine->state) {
        store(machine, flags + (uint64_t)LINE_BYTES * machine->group, 1);
        if (machine->trial->completes)
            complete(machine);
        machine->state++;
    } else if (machine->state == 1 && is_ready(machine, NEED_COHERENT_LOAD)) {
        machine->value = load(route(machine, 0, 0), flags + (uint64_t)LINE_BYTES * !machine->group);
        machine->state++;
    } else if (machine->state == 2 && is_ready(machine, NEED_ATOMIC)) {
        if (machine->value)
            fetch_and_add(machine, machine->trial->data);
        return true;
    }
    return false;
}

static void complete_stores_are_not_both_missed(void **state)
{
    (void)state;
    static Trial trial = {store_then_load, 2, .completes = true};
    assert_int_equal(seeds_that_give(&trial, 0, 0), 0);
    trial.completes = false;
    assert_int_not_equal(seeds_that_give(&trial, 0, 0), 0);
}

static bool look_from_two_units(Machine *machine)
{
    uint64_t data = machine->trial->data, flag = machine->trial->flags + 6;
    store(machine, flag, 0x01020304);
    uint32_t seen[] = {load(route(machine, FAR, 1), flag), load(route(machine, NEAR | FAR, 0), flag),
                       load(route(machine, NEAR, 0), flag - 2), 0};
    complete(machine);
    seen[3] = load(route(machine, 0, 1), flag);
    for (uint64_t i = 0; i < COUNT_OF(seen); i++)
        store(machine, data + LINE_BYTES - 8 + 4 * i, seen[i]);
    return true;
}

static void a_store_in_flight_is_seen_by_its_own_unit(void **state)
{
    (void)state;
    static Trial trial = {look_from_two_units, 1};
    assert_int_equal(run(&trial), STATUS_OK);
    const uint32_t expected[] = {0, 0x01020304, 0x03040000, 0x01020304};
    assert_memory_equal(trial.words + LINE_DWORDS - 2, expected, sizeof(expected));
}

/* Works for a while, races on one word, and takes a ticket. */
static bool race(Machine *machine)
{
    uint64_t data = machine->trial->data;
    if (++machine->state < 3000 + machine->group % 7 * 500)
        return false;
    if (!machine->value++)
        store(machine, data, load(route(machine, NEAR, 0), data) * 31 + machine->group);
    if (!is_ready(machine, NEED_ATOMIC))
        return false;
    store(machine, data + 4 + 4 * (uint64_t)fetch_and_add(machine, machine->trial->flags), machine->group);
    return true;
}

static void the_seed_decides_and_the_threads_do_not(void **state)
{
    (void)state;
    static Trial first = {race, 300, 1}, other;
    assert_int_equal(run(&first), STATUS_OK);
    for (uint32_t threads = 2; threads <= 9; threads += 7) {
        other = (Trial){race, 300, threads};
        assert_int_equal(run(&other), STATUS_OK);
        assert_memory_equal(first.words, other.words, sizeof(first.words));
        assert_int_equal(first.device.statistics.instructions, other.device.statistics.instructions);
    }
    other.seed = 1;
    assert_int_equal(run(&other), STATUS_OK);
    assert_memory_not_equal(first.words, other.words, sizeof(first.words));
}

/* The later a workgroup, the sooner it faults. */
static bool fault_late(Machine *machine)
{
    if (++machine->state < 100000 / (machine->group + 1))
        return false;
    if (machine->group >= 3)
        device_fault(machine->core->device, FAULT_BOUNDS, "workgroup %u", machine->group);
    return true;
}

static void the_first_workgroups_fault_is_raised(void **state)
{
    (void)state;
    static Trial trial = {fault_late, 50, 8};
    assert_int_equal(run(&trial), STATUS_INVALID);
    assert_string_equal(trial.message, "workgroup 3");
    assert_int_equal(trial.device.fault, FAULT_BOUNDS);
}

/* A barrier across the grid, which with `completes` false waits for one workgroup too many. */
static bool meet(Machine *machine)
{
    const Trial *trial = machine->trial;
    if (machine->state)
        return is_ready(machine, NEED_COHERENT_LOAD) &&
               load(route(machine, 0, 0), trial->data) == trial->groups + !trial->completes;
    if (is_ready(machine, NEED_ATOMIC))
        machine->state = 1 + fetch_and_add(machine, trial->data);
    return false;
}

static void workgroups_are_admitted_while_all_wait(void **state)
{
    (void)state;
    static Trial trial = {meet, 700, .completes = true};
    assert_int_equal(run(&trial), STATUS_OK);
    trial.completes = false;
    assert_int_equal(run(&trial), STATUS_INVALID);
    assert_int_equal(trial.device.fault, FAULT_STEPS);
    assert_in_range(trial.device.statistics.instructions, 1, 10 * trial.device.step_limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_needs_its_wait_and_its_invalidation),
        cmocka_unit_test(complete_stores_are_not_both_missed),
        cmocka_unit_test(a_store_in_flight_is_seen_by_its_own_unit),
        cmocka_unit_test(the_seed_decides_and_the_threads_do_not),
        cmocka_unit_test(the_first_workgroups_fault_is_raised),
        cmocka_unit_test(workgroups_are_admitted_while_all_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
