// 16-bit arithmetic that pairs: through a loop, a branch, selects and swizzles.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 64) in;
layout(scalar, binding = 0) readonly buffer Weights { f16vec4 weights[128]; };
layout(scalar, binding = 1) buffer Data { f16vec4 data[64]; };

void main()
{
    uint id = gl_LocalInvocationID.x;
    f16vec4 sum = data[id];
    for (uint i = 0; i < id % 5; i++) {
        f16vec4 weight = weights[id + i];
        sum = fma(weight.yxwz, weight.xxzz, sum);
        sum.y += sum.x;
        if (weight.x > 0.5hf)
            sum = max(sum, weights[i]) * 0.5hf;
    }
    data[id] = mix(sum, sum * weights[id], lessThan(sum, f16vec4(0)));
}
