#version 460
// Shuffles, quads, scans and votes, also with some invocations inactive.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[64][16]; };

void main()
{
    uint i = gl_SubgroupInvocationID, n = 0, x = i * i + 3;
    uint up = subgroupShuffleUp(x, 3), down = subgroupShuffleDown(x, 5);
    results[i][n++] = i >= 3 ? up : 0;
    results[i][n++] = i + 5 < gl_SubgroupSize ? down : 0;
    results[i][n++] = subgroupShuffleXor(x, 9);
    results[i][n++] = subgroupShuffle(x, i * 5 % gl_SubgroupSize);
    results[i][n++] = subgroupQuadBroadcast(x, 2);
    results[i][n++] = subgroupQuadSwapHorizontal(x);
    results[i][n++] = subgroupQuadSwapVertical(x);
    results[i][n++] = subgroupQuadSwapDiagonal(x);
    results[i][n++] = subgroupClusteredAdd(x, 4);
    if (x % 3 == 1) {
        results[i][n++] = subgroupInclusiveAdd(x);
        results[i][n++] = subgroupExclusiveMax(x);
        results[i][n++] = subgroupBroadcastFirst(x);
        results[i][n++] = subgroupBallot(x % 2 == 0).y;
        results[i][n++] = uint(subgroupAll(x > 3)) + 2 * uint(subgroupAny(x == 7));
    }
}
