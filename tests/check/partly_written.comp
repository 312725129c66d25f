// What is never written does no harm until it matters, so nothing here is reported.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
struct Particle { uint place, padding; };
layout(binding = 2) buffer Particles { Particle particles[]; };
shared uvec4 tile[64];
shared uint exchanged;

void fill(inout uvec4 v, uint i)
{
    v.xy = uvec2(i);
}

void main()
{
    uint i = gl_LocalInvocationID.x;
    uvec4 v;
    fill(v, i);
    tile[i] = v * 2;
    atomicExchange(exchanged, 1);
    barrier();
    uint packed, unused;
    packed = bitfieldInsert(packed, i, 0, 16);
    packed = bitfieldInsert(packed, i, 16, 16);
    b[i] = tile[63 - i].y + exchanged + packed + (i < 64 ? i : unused) + (packHalf2x16(vec2(v.xz)) & 0xffff);

    Particle particle;
    particle.place = i;
    particles[i] = particle;
}
