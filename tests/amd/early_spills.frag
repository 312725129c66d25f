#version 450
layout(location = 0) in vec4 varying_color;
layout(location = 0) out vec4 color;
layout(binding = 0) buffer Data { vec4 vectors[]; };

// The barycentrics are first needed after the registers have run out.
void main()
{
    int first = int(gl_FragCoord.x);
    vec4 kept[6], sum = vec4(1);
    for (int i = 0; i < 6; i++)
        kept[i] = vectors[first + 3 * i];
    for (int i = 0; i < 6; i++)
        sum = sum * vectors[first + 200 + i] + kept[5 - i];
    for (int i = 0; i < 6; i++)
        sum *= kept[i];
    color = sum + dFdx(varying_color * sum.x);
}
