/* Kernels for clang to compile, so that the simulator and its loader meet code that shoal did not write.
 * opencl_test.py builds one at a time, with KERNEL set to its number. */
#define SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define LOCAL(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define GLOBAL(axis) (GROUP(axis) * __builtin_amdgcn_workgroup_size_##axis() + LOCAL(axis))
#define BARRIER()                                                                                            \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");                                                   \
    __builtin_amdgcn_s_barrier();                                                                            \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

#if KERNEL == 0
/* Arguments by value, the size and the dimensions of the grid, and a partial last wave. */
kernel SIZE(96, 1) void saxpy(global float *y, global const float *x, float a, uint count)
{
    enum { HIDDEN_GRID_DIMS = 32 };
    count += ((constant ushort *)__builtin_amdgcn_implicitarg_ptr())[HIDDEN_GRID_DIMS] - 3;
    for (uint i = GLOBAL(x); i < count; i += __builtin_amdgcn_grid_size_x())
        y[i] = a * x[i] + y[i];
}
#elif KERNEL == 1
/* LDS, barriers, and two dimensions. */
kernel SIZE(16, 16) void multiply(global float *c, global const float *a, global const float *b, uint n)
{
    local float a_tile[16][16], b_tile[16][16];
    float sum = 0;
    for (uint k = 0; k < n; k += 16) {
        a_tile[LOCAL(y)][LOCAL(x)] = a[GLOBAL(y) * n + k + LOCAL(x)];
        b_tile[LOCAL(y)][LOCAL(x)] = b[(k + LOCAL(y)) * n + GLOBAL(x)];
        BARRIER();
        for (uint i = 0; i < 16; i++)
            sum += a_tile[LOCAL(y)][i] * b_tile[i][LOCAL(x)];
        BARRIER();
    }
    c[GLOBAL(y) * n + GLOBAL(x)] = sum;
}
#elif KERNEL == 2
/* Scratch, bytes, and loops whose lanes diverge. */
kernel SIZE(64, 1) void sort(global uchar *rows)
{
    enum { LENGTH = 80 };
    global uchar *row = rows + GLOBAL(x) * LENGTH;
    uint sorted[LENGTH];
#pragma nounroll
    for (int i = 0; i < LENGTH; i++) {
        int at = i;
        for (; at && sorted[at - 1] > row[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = row[i];
    }
#pragma nounroll
    for (int i = 0; i < LENGTH; i++)
        row[i] = sorted[i];
}
#elif KERNEL == 3
/* Atomics in LDS and in memory, and 16-bit arithmetic. */
kernel SIZE(128, 1) void histogram(global uint *bins, global const short *samples)
{
    local uint counts[16];
    if (LOCAL(x) < 16)
        counts[LOCAL(x)] = 0;
    BARRIER();
    __sync_fetch_and_add(&counts[(short)(samples[GLOBAL(x)] * 3) >> 12 & 15], 1);
    BARRIER();
    if (LOCAL(x) < 16)
        __sync_fetch_and_add(&bins[LOCAL(x)], counts[LOCAL(x)]);
}
#else
/* The long sequences: division of 64-bit integers and of doubles. */
kernel SIZE(64, 1) void divide(global long *integers, global double *reals)
{
    uint i = 2 * GLOBAL(x);
    long quotient = integers[i] / integers[i + 1];
    integers[i + 1] = integers[i] % integers[i + 1];
    integers[i] = quotient;
    reals[i] /= reals[i + 1];
}
#endif
