#version 450
// More uniform values are live in the preamble than a few registers hold.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 data[]; };
layout(binding = 1) uniform sampler2D picture;
layout(push_constant) uniform Push { vec2 places[8]; };

void main()
{
    vec4 texels[8], total = vec4(0);
    for (int i = 0; i < 8; i++)
        total += texels[i] = texelFetch(picture, ivec2(places[i]) & 1, 0);
    vec4 result = data[gl_GlobalInvocationID.x];
    for (int i = 0; i < 8; i++)
        result = max(result, texels[i] * total) * result.yzwx;
    data[gl_GlobalInvocationID.x] = result;
}
