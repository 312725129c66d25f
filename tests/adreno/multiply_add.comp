#version 450
// The products are inexact, and the sums cancel all but their last bits.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 rows[64]; };
void main()
{
    vec4 row = rows[gl_LocalInvocationIndex];
    f16vec4 narrow = f16vec4(row);
    precise float single = fma(row.x, row.y, -(row.x * row.y));
    precise float16_t half_ = fma(narrow.x, narrow.y, -(narrow.x * narrow.y));
    rows[gl_LocalInvocationIndex] = vec4(single, half_, fma(row.z, row.w, row.x), 0.0);
}
