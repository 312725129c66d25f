// Messages from workgroup 1 to workgroup 0, each with one half missing or too narrow. GROUPS 2
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 1) devicecoherent buffer Data { uint first, second, third, fourth, sum; };
layout(binding = 3) buffer Flags { uint flags[4], narrow; };

#define SEND(flag, scope, storage, order) atomicStore(flags[flag], 1u, scope, storage, order)
#define WAIT(flag, storage, order) while (atomicLoad(flags[flag], gl_ScopeDevice, storage, order) == 0)
#ifdef FIXED
#define PICK(wrong, right) right
#else
#define PICK(wrong, right) wrong
#endif
const int BUFFER = gl_StorageSemanticsBuffer;

void main()
{
    atomicAdd(narrow, 1u, PICK(gl_ScopeWorkgroup, gl_ScopeDevice), 0, 0); // race: the scope of an atomic
    if (gl_WorkGroupID.x == 1) {
        first = 11;
        SEND(0, gl_ScopeDevice, BUFFER, gl_SemanticsRelease);
        second = 12;
        SEND(1, gl_ScopeDevice, BUFFER, gl_SemanticsRelease);
        third = 13;
        SEND(2, gl_ScopeDevice, PICK(0, BUFFER), PICK(0, gl_SemanticsRelease));
        fourth = 14;
        memoryBarrier(PICK(gl_ScopeWorkgroup, gl_ScopeDevice), BUFFER, gl_SemanticsRelease);
        SEND(3, gl_ScopeDevice, 0, 0);
        return;
    }
    WAIT(0, PICK(0, BUFFER), PICK(0, gl_SemanticsAcquire));
    sum = first; // race: 'first'
    WAIT(1, BUFFER, gl_SemanticsAcquire);
    sum += second;
    WAIT(2, BUFFER, gl_SemanticsAcquire);
    sum += third; // race: 'third'
    WAIT(3, BUFFER, gl_SemanticsAcquire);
    sum += fourth; // race: 'fourth'
}
