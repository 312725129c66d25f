#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Counter { uint count; };

void main()
{
    atomicAdd(count, 1u, gl_ScopeQueueFamily, 0, SEMANTICS);
}
