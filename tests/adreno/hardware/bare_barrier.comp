#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 256) in;

void main()
{
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, 0, 0);
}
