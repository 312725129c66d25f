#version 450
// More live halves than the low registers hold, though all would fit in the file: it spills within its budget.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };

void main()
{
    uint id = gl_LocalInvocationIndex;
    float16_t halves[200];
    float fulls[70];
    [[unroll]] for (uint i = 0; i < 200; i++)
        halves[i] = float16_t(data[id + 64 * i]);
    [[unroll]] for (uint i = 0; i < 70; i++)
        fulls[i] = data[id + 64 * (200 + i)];
    [[dont_unroll]] for (uint round = 0; round < id % 3; round++) {
        [[unroll]] for (uint i = 0; i < 200; i++)
            halves[i] = max(halves[i], halves[(i + 1) % 200]);
        [[unroll]] for (uint i = 0; i < 70; i++)
            fulls[i] = max(fulls[i], fulls[(i + 1) % 70]);
    }
    [[unroll]] for (uint i = 0; i < 200; i++)
        data[id + 64 * i] = halves[i];
    [[unroll]] for (uint i = 0; i < 70; i++)
        data[id + 64 * (200 + i)] = fulls[i];
}
