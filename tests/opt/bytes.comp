// Bytes and halves at unaligned places: realigned loads, merged stores, and stores within a word.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 64) in;
layout(scalar, binding = 0) readonly buffer Bytes { uint8_t bytes[1024]; };
layout(scalar, binding = 1) readonly buffer Halves { uint16_t halves[1024]; };
layout(scalar, binding = 2) buffer Narrow { uint8_t narrow[64 * 7]; };
layout(scalar, binding = 3) buffer Wide { uvec4 wide[64]; };
shared uint8_t tile[64 * 5];

void main()
{
    uint id = gl_LocalInvocationID.x, start = bytes[0] & 7u;
    uvec4 sums = uvec4(0);
    for (uint i = 0; i < 13; i++) {
        sums.x = sums.x * 3 + bytes[id * 3 + i];
        sums.y = sums.y * 5 + halves[id * 3 + i];
        sums.z = sums.z * 7 + bytes[start + i] + halves[start + i];
    }
    for (uint i = 0; i < 5; i++)
        tile[id * 5 + i] = uint8_t(sums.x >> i);
    barrier();
    for (uint i = 0; i < 7; i++)
        narrow[id * 7 + i] = uint8_t(sums.y >> i) + tile[(id ^ 1) * 4 + i];
    narrow[id * 7 + 2] += narrow[id * 7 + 5];
    wide[id] = sums;
}
