#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
struct Item { float x, y, z; f16vec2 a, b; double d; float16_t h; };
layout(binding = 0) buffer Items { Item items[]; };

void main()
{
    Item item = items[gl_LocalInvocationIndex];
    int exponent;
    item.x = frexp(item.x, exponent) * 2.0;
    item.y = clamp(frexp(item.y, exponent), 0.0, 1.0);
    item.d = clamp(frexp(item.d, exponent), 0.0, 1.0);
    item.h = clamp(frexp(item.h, exponent), 0.0hf, 1.0hf);
    item.z = clamp(fma(float(item.a.y), float(item.b.y), fma(float(item.a.x), float(item.b.x), item.z)), 0.0, 1.0);
    items[gl_LocalInvocationIndex] = item;
}
