#version 460
// Loads, stores and atomics through buffer addresses, with constant and with variable offsets.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Words { int words[]; };
layout(push_constant) uniform Push { Words memory; };
layout(binding = 0) buffer Results { int results[64][8]; };

void main()
{
    int i = int(gl_LocalInvocationIndex), n = 0;
    memory.words[64 + i] = i * 37 - 900;
    results[i][n++] = memory.words[5] + memory.words[i];
    results[i][n++] = atomicAdd(memory.words[64 + i], 5 - i);
    results[i][n++] = atomicMin(memory.words[64 + i], 100);
    results[i][n++] = atomicCompSwap(memory.words[64 + i], 100, i);
    results[i][n++] = atomicXor(memory.words[64 + i], 0x155);
}
