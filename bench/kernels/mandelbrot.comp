#version 450
// A divergent loop of arithmetic, over 1024 x 1024 points.
layout(local_size_x = 256) in;
layout(binding = 1) writeonly buffer Y { float y[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec2 c = vec2(i % 1024, i / 1024) / 400.0 - vec2(2.0, 1.28), z = c;
    int steps = 0;
    for (; steps < 100 && dot(z, z) < 4.0; steps++)
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    y[i] = steps;
}
