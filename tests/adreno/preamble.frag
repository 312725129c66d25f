#version 450
layout(binding = 0) uniform Uniforms { vec4 tint; float exposure; int mode; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main()
{
    float gain = 1;
    if (mode > 0)
        gain = exp2(exposure);
    color = texture(image, uv) * gain + textureLod(image, uv.yx, 2) + tint;
}
