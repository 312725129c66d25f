/* The contract between whoever launches shaders and the executors that run them: the IR interpreter and
 * the simulators.
 *
 * A launcher puts data in device memory, describes a Launch and calls device_dispatch() or draws. The
 * program's executor is told to begin, which is where src/runtime does a driver's work, and is then handed
 * workgroups, vertices or quads. Whatever it allocates from then on, in device memory or from
 * `context->scratch`, is freed when the launch ends. Errors leave through device_fault() or fail(). */
#ifndef SHOAL_SIM_DEVICE_H
#define SHOAL_SIM_DEVICE_H

#include "sim/image.h"
#include "sim/memory.h"

enum { MAX_LANES = 128, MAX_PUSH_BYTES = 256, BYTES_CLEARED_PER_STEP = 4096 };

typedef enum Fault {
    FAULT_NONE,
    FAULT_BOUNDS,    /* an access outside memory, or through a descriptor that is not bound */
    FAULT_STEPS,     /* the step limit */
    FAULT_UNDEFINED, /* an uninitialized value was used, or behaviour that Vulkan leaves undefined */
    FAULT_RACE,
    FAULT_CODE, /* the machine code breaks a rule of the hardware: a hazard, a missing wait, a bad encoding */
} Fault;

typedef struct RunStatistics {
    uint64_t instructions; /* executed, each counted once for a wave */
    uint64_t cycles;       /* modelled; 0 from an executor without a model */
    uint64_t waves;
} RunStatistics;

typedef struct Device {
    Context *context;
    Memory memory;
    RunStatistics statistics; /* executors add to these */
    uint64_t step_limit;      /* instructions for one workgroup, or one wave of a draw */
    uint64_t launch_limit;    /* steps for a whole dispatch or draw, unless `step_limit` is greater */
    uint64_t last_step;       /* the value of `statistics.instructions` at which to stop */
    uint64_t steps_left, steps_charged; /* to the launch, and `statistics.instructions` when that was so */
    Fault fault;                        /* why the last launch failed */
} Device;

/* One element of one binding. Only the members that its kind needs are set; a texel buffer is an image. */
typedef struct Descriptor {
    uint32_t set, binding, element;
    ResourceKind kind;
    uint64_t address, size; /* a buffer, after any dynamic offset; memory goes on to a multiple of 64 */
    Image image;
    Sampler sampler;
} Descriptor;

typedef struct Attribute {
    uint32_t format;        /* a VkFormat; 0 if the location has no data */
    uint64_t address, size; /* from the first vertex's attribute to the end of its buffer */
    uint32_t stride;
    bool per_instance;
} Attribute;

typedef struct FeedbackBuffer {
    uint64_t address, size; /* size 0 if none is bound */
} FeedbackBuffer;

typedef struct Program Program;

/* The state that is the same for a whole dispatch or draw. */
typedef struct Launch {
    const Descriptor *descriptors;
    uint32_t descriptor_count;
    uint8_t push[MAX_PUSH_BYTES];
    uint32_t groups[3];
    /* Draws. */
    Attribute attributes[SLOT_LOCATIONS];
    FeedbackBuffer feedback[FEEDBACK_BUFFERS];
    uint32_t base_vertex, base_instance, draw_index, view_index;
    uint32_t samples; /* of the framebuffer */
} Launch;

/* What one vertex or fragment put out. Built-ins and colours are 32-bit floats or integers, so an executor
 * widens a packed export. Varyings pass to the fragment executor untouched. Slots not written are zero. */
typedef struct Outputs {
    uint32_t slots[SLOT_COUNT][4];
} Outputs;

/* At most one wave of vertices of one instance. Lane i of a per-vertex attribute reads element `indices[i]`;
 * a per-instance one reads element `instance`. */
typedef struct VertexBatch {
    uint32_t count;
    uint32_t indices[MAX_LANES]; /* VertexIndex, which includes the base vertex */
    uint32_t instance;           /* InstanceIndex, which includes the base instance */
    /* Transform feedback: the first `feedback_count` lanes are captured, lane i as vertex `feedback_first +
     * i` of each bound buffer. The launcher has checked that they fit. */
    uint32_t feedback_first, feedback_count;
    Outputs *outputs; /* one for each lane, zeroed */
} VertexBatch;

/* A value that is linear over the framebuffer: at_origin + x * per_x + y * per_y. */
typedef struct Plane {
    double at_origin, per_x, per_y;
} Plane;

/* A varying is v0 + i * (v1 - v0) + j * (v2 - v0), and a flat one is v0: the provoking vertex comes first. A
 * line or a point repeats a vertex. */
typedef struct Primitive {
    const Outputs *vertices[3];
    Plane linear[2]; /* i and j without perspective */
    Plane over_w[3]; /* i / w, j / w and 1 / w */
    Plane depth;
    Plane point_coord[2];
    bool front_facing;
    uint32_t id, layer;
} Primitive;

typedef struct Fragment {
    uint32_t x, y;     /* the pixel */
    uint32_t coverage; /* a bit for each sample; 0 in a helper lane */
    bool discarded;    /* set by the executor on a kill or a demote */
} Fragment;

/* At most one wave of 2x2 quads of one primitive. A quad is four lanes: top left, top right, bottom left,
 * bottom right. */
typedef struct FragmentBatch {
    const Primitive *primitive;
    uint32_t count;   /* lanes, a multiple of 4 */
    uint32_t samples; /* of the framebuffer */
    bool per_sample;  /* the shader runs once for each sample, and this run is for `sample` */
    uint32_t sample;
    Fragment fragments[MAX_LANES];
    Outputs *outputs; /* one for each lane, zeroed; the interface's `slots_written` says which count */
} FragmentBatch;

typedef struct Executor {
    /* Returns the `state` of the calls below. `launch` outlives them. */
    void *(*begin)(Device *device, const Program *program, const Launch *launch);
    void (*run_workgroup)(void *state, const uint32_t id[3]);
    void (*run_all_workgroups)(void *state); /* instead, for an executor that shares them out itself */
    void (*run_vertices)(void *state, VertexBatch *batch);
    void (*run_fragments)(void *state, FragmentBatch *batch);
} Executor;

/* A shader ready to run. It lives in the context's arena. */
struct Program {
    const Executor *executor;
    const Interface *interface;
    uint32_t wave_size;
    void *code; /* the executor's own */
};

void device_init(Device *device, Context *context);
/* Runs `launch->groups` workgroups, x fastest, one after another. */
void device_dispatch(Device *device, const Program *program, const Launch *launch);
/* Calls `body` as one launch, which may allocate 2 GiB. That is freed even if it fails. */
void device_launch(Device *device, void (*body)(Context *context, void *data), void *data);
/* Starts the step count of a workgroup, or of a wave of a draw. */
void device_reset_steps(Device *device);
/* Counts work that is no instruction toward the launch's limit, and faults beyond it. */
void device_spend(Device *device, uint64_t steps);
/* Faults at once if the launch cannot afford the least that it has yet to spend. */
void device_foresee(Device *device, double steps);

_Noreturn void device_fault(Device *device, Fault fault, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void device_out_of_steps(Device *device);
/* The host bytes of a range of device memory, or a fault. */
uint8_t *device_bytes(Device *device, uint64_t address, uint64_t size);

/* An executor calls this for each instruction of each wave. */
static inline void device_step(Device *device)
{
    if (++device->statistics.instructions > device->last_step)
        device_out_of_steps(device);
}

/* NULL if nothing is bound there. */
const Descriptor *launch_descriptor(const Launch *launch, uint32_t set, uint32_t binding, uint32_t element);
/* A resource's length or, for an unsized array, as far as the last element that is bound. */
uint32_t launch_array_length(const Launch *launch, const Resource *resource);
/* Whether the resource can be read through that descriptor. */
bool descriptor_serves(const Interface *interface, const Descriptor *bound, const Resource *resource);
/* Walks the descriptors that serve a resource's elements, from NULL to NULL. A shader may declare far more.
 */
const Descriptor *launch_next_element(const Launch *launch, const Interface *interface,
                                      const Resource *resource, const Descriptor *previous);

#endif
