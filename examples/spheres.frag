#version 450
// Marches a ray through a field of rippled spheres.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(push_constant) uniform Frame { float time; };

#ifndef STEPS
#define STEPS 64
#endif

float distance_to_scene(vec3 p)
{
    vec3 cell = fract(p) - 0.5;
    float ripple = sin(31.0 * p.x + time) * sin(29.0 * p.y) * sin(37.0 * p.z);
    return length(cell) - 0.2 + 0.01 * ripple;
}

void main()
{
    vec3 origin = vec3(0.0, 0.0, time);
    vec3 direction = normalize(vec3(uv * 2.0 - 1.0, 1.5));
    float travelled = 0.0;
    for (int i = 0; i < STEPS; i++) {
        float gap = distance_to_scene(origin + travelled * direction);
        if (gap < 0.001 || travelled > 12.0)
            break;
        travelled += gap;
    }
    float fog = exp(-0.3 * travelled);
    color = vec4(mix(vec3(0.02, 0.08, 0.15), vec3(0.4, 0.9, 1.0), fog), 1.0);
}
