/* Inputs for llama.cpp's kernels, and what each must compute from them, in plain C and double precision.
 *
 *   reference               lists the kernels
 *   reference NAME [SCALE]  writes BINDING.bin, push.bin and expected.bin (doubles) into the current folder,
 *                           and prints the group counts, the result's binding, its type and the tolerance
 *
 * SCALE, from 1 to 128, multiplies the rows or the heads, and so the workgroups.
 *
 * The push constants are in the order of each kernel's own block. Tensors are dense, the first extent
 * fastest.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/float_bits.h"

typedef enum Type { F32, F16, Q4_0, Q5_0, Q8_0, Q4_K, Q6_K } Type;

typedef struct Kernel {
    const char *name;
    void (*make)(const struct Kernel *kernel);
    Type a, b;
    uint32_t size[4]; /* each maker says what these are */
    double tolerance; /* as a fraction of the largest expected magnitude */
    double (*function)(double a, double b);
} Kernel;

enum { MAX_SCALE = 128, MAX_ELEMENTS = MAX_SCALE << 18 };

static double a[MAX_ELEMENTS], b[MAX_ELEMENTS], c[MAX_ELEMENTS], mask[MAX_ELEMENTS], expected[MAX_ELEMENTS];
static uint8_t bytes[4 * MAX_ELEMENTS];
static uint32_t push[64], push_count, scale = 1;

static uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

/* Bell-shaped, with a deviation of about 1. */
static double random_real(void)
{
    return ((double)random_bits() + random_bits() + random_bits()) / 0x1p31 - 3;
}

static void save(const char *name, const void *data, size_t size)
{
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file)) {
        perror(name);
        exit(1);
    }
}

static void bind(unsigned binding, const void *data, size_t size)
{
    char name[16];
    snprintf(name, sizeof(name), "%u.bin", binding);
    save(name, data, size);
}

static void bind_unused(unsigned binding)
{
    static const uint8_t zeros[64];
    bind(binding, zeros, sizeof(zeros));
}

/* Stores a float, and returns what it was rounded to. */
static double store_real(uint8_t *place, double value, unsigned width)
{
    uint64_t bits = float_encode(value, width, ROUND_EVEN);
    for (unsigned i = 0; i < width / 8; i++)
        place[i] = (uint8_t)(bits >> 8 * i);
    return float_decode(bits, width);
}

static double store_scale(uint8_t *place, double typical)
{
    return store_real(place, typical * (1.5 + random_real() / 4), 16);
}

/* Each takes a block of random bytes, gives it sensible scales, and decodes it. */
static void block_q4_0(uint8_t *block, double *values)
{
    double d = store_scale(block, 0.1);
    for (unsigned i = 0; i < 32; i++)
        values[i] = d * ((block[2 + i % 16] >> i / 16 * 4 & 15) - 8);
}

static void block_q5_0(uint8_t *block, double *values)
{
    double d = store_scale(block, 0.05);
    for (unsigned i = 0; i < 32; i++)
        values[i] = d * ((block[6 + i % 16] >> i / 16 * 4 & 15) + 16 * (block[2 + i / 8] >> i % 8 & 1) - 16);
}

static void block_q8_0(uint8_t *block, double *values)
{
    double d = store_scale(block, 0.01);
    for (unsigned i = 0; i < 32; i++)
        values[i] = d * (double)sign_extend(block[2 + i], 8);
}

static void block_q4_k(uint8_t *block, double *values)
{
    double d = store_scale(block, 0.002), least = store_scale(block + 2, 0.015);
    const uint8_t *scales = block + 4, *quants = block + 16;
    for (unsigned i = 0; i < 256; i++) {
        unsigned j = i / 32;
        unsigned scale = j < 4 ? scales[j] & 63 : (scales[j + 4] & 15) | scales[j - 4] >> 6 << 4;
        unsigned minimum = j < 4 ? scales[j + 4] & 63 : scales[j + 4] >> 4 | scales[j] >> 6 << 4;
        values[i] = d * scale * (quants[i / 64 * 32 + i % 32] >> j % 2 * 4 & 15) - least * minimum;
    }
}

static void block_q6_k(uint8_t *block, double *values)
{
    double d = store_scale(block + 208, 0.0004);
    for (unsigned i = 0; i < 256; i++) {
        unsigned half = i / 128, quarter = i / 32 % 4;
        int low = block[64 * half + i % 64] >> quarter / 2 * 4 & 15;
        int high = block[128 + 32 * half + i % 32] >> 2 * quarter & 3;
        values[i] = d * (double)sign_extend(block[192 + i / 16], 8) * (low + 16 * high - 32);
    }
}

static const struct {
    uint32_t elements, bytes;
    void (*decode)(uint8_t *block, double *values);
} types[] = {
    [F32] = {1, 4, NULL},
    [F16] = {1, 2, NULL},
    [Q4_0] = {32, 18, block_q4_0},
    [Q5_0] = {32, 22, block_q5_0},
    [Q8_0] = {32, 34, block_q8_0},
    [Q4_K] = {256, 144, block_q4_k},
    [Q6_K] = {256, 210, block_q6_k},
};

static void bind_values(unsigned binding, Type type, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = store_real(bytes + i * types[type].bytes, values[i], 8 * types[type].bytes);
    bind(binding, bytes, count * types[type].bytes);
}

static void bind_random(unsigned binding, Type type, double *values, size_t count)
{
    size_t blocks = count / types[type].elements;
    if (!types[type].decode) {
        for (size_t i = 0; i < count; i++)
            values[i] = random_real();
        bind_values(binding, type, values, count);
        return;
    }
    for (size_t i = 0; i < blocks * types[type].bytes; i++)
        bytes[i] = (uint8_t)random_bits();
    for (size_t i = 0; i < blocks; i++)
        types[type].decode(bytes + i * types[type].bytes, values + i * types[type].elements);
    bind(binding, bytes, blocks * types[type].bytes);
}

static void push_words(const uint32_t *words, size_t count)
{
    memcpy(push + push_count, words, count * sizeof(*words));
    push_count += (uint32_t)count;
}

#define PUSH_WORDS(...)                                                                                      \
    push_words((const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

/* Four extents and four strides. */
static void push_shape(uint32_t columns, uint32_t rows)
{
    PUSH_WORDS(columns, rows, 1, 1, 1, columns, columns * rows, columns * rows);
}

/* The multipliers and shifts that divide by the sizes of a plane, a plane again, and a row. */
static void push_divisors(uint32_t columns, uint32_t rows)
{
    uint32_t shifts = 0;
    for (unsigned i = 0; i < 3; i++) {
        uint32_t divisor = i < 2 ? columns * rows : columns, shift = highest_bit(2 * divisor - 1);
        PUSH_WORDS((uint32_t)((((UINT64_C(1) << shift) - divisor) << 32) / divisor + 1));
        shifts |= shift << 8 * i;
    }
    PUSH_WORDS(shifts);
}

static void push_unary(uint32_t columns, uint32_t rows, float first, float second)
{
    PUSH_WORDS(columns * rows);
    push_shape(columns, rows);
    push_shape(columns, rows);
    PUSH_WORDS(0, f32_to_bits(first), f32_to_bits(second), 0, 0);
    push_divisors(columns, rows);
    push_divisors(columns, rows);
}

/* The second operand is one row. */
static void push_binary(uint32_t columns, uint32_t rows, float parameter)
{
    PUSH_WORDS(columns * rows);
    push_shape(columns, rows);
    push_shape(columns, 1);
    push_shape(columns, rows);
    PUSH_WORDS(0, f32_to_bits(parameter), 0, 0);
}

/* The result starts as NaNs, so that an element left unwritten cannot pass. */
static void finish(const Kernel *kernel, uint32_t x, uint32_t y, unsigned binding, char type, size_t count)
{
    size_t size = count * (type == 'e' ? 2 : 4);
    bind(binding, memset(bytes, 0xff, size), size);
    save("push.bin", push, push_count * sizeof(*push));
    save("expected.bin", expected, count * sizeof(*expected));
    printf("%u,%u,1 %u %c %g\n", x, y, binding, type, kernel->tolerance);
}

static double dot(const double *x, const double *y, uint32_t count)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static void soften(double *row, uint32_t count)
{
    double largest = -INFINITY, sum = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = fmax(largest, row[i]);
    for (uint32_t i = 0; i < count; i++)
        sum += row[i] = exp(row[i] - largest);
    for (uint32_t i = 0; i < count; i++)
        row[i] /= sum;
}

/* Each of the last `rows` positions sees those up to itself. */
static void bind_causal_mask(unsigned binding, uint32_t columns, uint32_t rows, uint32_t padded_rows)
{
    for (uint32_t i = 0; i < columns * padded_rows; i++)
        mask[i] = i % columns > columns - rows + i / columns ? -INFINITY : 0;
    bind_values(binding, F16, mask, (size_t)columns * padded_rows);
}

static void bind_product(const Kernel *kernel)
{
    uint32_t m = scale * kernel->size[0], n = kernel->size[1], k = kernel->size[2];
    bind_random(0, kernel->a, a, (size_t)m * k);
    bind_random(1, kernel->b, b, (size_t)n * k);
    for (size_t i = 0; i < (size_t)m * n; i++)
        expected[i] = dot(a + i % m * k, b + i / m * k, k);
}

/* Sizes: M, N, K, and the side of a tile. */
static void matrix_multiply(const Kernel *kernel)
{
    uint32_t m = scale * kernel->size[0], n = kernel->size[1], k = kernel->size[2], tile = kernel->size[3];
    bind_product(kernel);
    PUSH_WORDS(m, n, k, k, k, m, m * k, n * k, m * n, 0, 1, k, 1, 1, 1, 1);
    finish(kernel, divide_up(m, tile), divide_up(n, tile), 2, 'f', (size_t)m * n);
}

/* Sizes: M, N, K. A workgroup does two rows. */
static void matrix_vector(const Kernel *kernel)
{
    uint32_t m = scale * kernel->size[0], n = kernel->size[1], k = kernel->size[2];
    bind_product(kernel);
    bind_unused(3);
    bind_unused(4);
    PUSH_WORDS(k, k, k, m, m * k, k, m, 0, 0, 1, 1, 1, 1);
    finish(kernel, divide_up(m, 2), 1, 2, 'f', (size_t)m * n);
}

/* Sizes: head size, queries, keys, and queries to a workgroup. Two heads, each with its own keys. */
static void attention(const Kernel *kernel)
{
    enum { MASK_ROWS = 64 };
    uint32_t heads = 2 * scale;
    uint32_t d = kernel->size[0], n = kernel->size[1], kv = kernel->size[2];
    float factor = 1 / sqrtf((float)d);
    bind_random(0, F32, a, (size_t)heads * n * d);
    bind_random(1, F16, b, (size_t)heads * kv * d);
    bind_random(2, F16, c, (size_t)heads * kv * d);
    bind_causal_mask(3, kv, n, MASK_ROWS);
    for (size_t row = 0; row < (size_t)heads * n; row++) {
        size_t head = row / n, query = row % n;
        double weights[1024];
        for (size_t key = 0; key < kv; key++)
            weights[key] = factor * dot(a + row * d, b + (head * kv + key) * d, d) + mask[query * kv + key];
        soften(weights, kv);
        for (size_t i = 0; i < (size_t)kv * d; i++)
            expected[(query * heads + head) * d + i % d] += weights[i / d] * c[head * kv * d + i];
    }
    bind_unused(4);
    bind_unused(6);
    bind_unused(7);
    PUSH_WORDS(n, kv, heads, n, 1, heads, 1, heads, 1, heads, 1, MASK_ROWS, 1, 1);
    PUSH_WORDS(d, 4 * n * d, 4 * heads * n * d, d, 2 * kv * d, 2 * heads * kv * d, d, 2 * kv * d,
               2 * heads * kv * d);
    PUSH_WORDS(f32_to_bits(factor), 0, 0, heads, f32_to_bits(1), f32_to_bits(1), 1, kv, 1);
    finish(kernel, divide_up(n, kernel->size[3]), heads, 5, 'f', (size_t)heads * n * d);
}

/* From here on, the sizes are columns and rows. */
#define SHAPE uint32_t columns = kernel->size[0], rows = scale * kernel->size[1], count = columns * rows

static const float EPSILON = 1e-5F;

static void softmax(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    bind_causal_mask(1, columns, rows, rows);
    bind_unused(2);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = 1.5 * a[i] + mask[i];
    for (uint32_t i = 0; i < count; i += columns)
        soften(expected + i, columns);
    PUSH_WORDS(columns, rows, columns, rows, 1, 1, 1, columns, count, count, f32_to_bits(1.5F), 0,
               f32_to_bits(1), f32_to_bits(1), 1, rows, 0);
    finish(kernel, rows, 1, 3, 'f', count);
}

static void softmax_gradient(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    bind_random(1, F32, b, count);
    for (uint32_t i = 0, row = 0; i < count; i++, row = i - i % columns)
        expected[i] = 0.5 * b[i] * (a[i] - dot(a + row, b + row, columns));
    PUSH_WORDS(columns, rows, f32_to_bits(0.5F), 0, 0, 0);
    finish(kernel, rows, 1, 2, 'f', count);
}

/* Fused with the multiplication by a row of weights. */
static void rms_norm(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    bind_random(1, F32, b, columns);
    for (uint32_t i = 0, row = 0; i < count; i++, row = i - i % columns)
        expected[i] = b[i - row] * a[i] / sqrt(dot(a + row, a + row, columns) / columns + EPSILON);
    push_binary(columns, rows, EPSILON);
    finish(kernel, rows, 1, 2, 'f', count);
}

static void l2_norm(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    for (uint32_t i = 0, row = 0; i < count; i++, row = i - i % columns)
        expected[i] = a[i] / sqrt(dot(a + row, a + row, columns));
    push_unary(columns, rows, EPSILON, 0);
    finish(kernel, rows, 1, 1, 'f', count);
}

static void group_norm(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    for (uint32_t row = 0; row < count; row += columns) {
        double mean = 0;
        for (uint32_t i = row; i < row + columns; i++)
            mean += a[i] / columns;
        double variance = dot(a + row, a + row, columns) / columns - mean * mean;
        for (uint32_t i = row; i < row + columns; i++)
            expected[i] = (a[i] - mean) / sqrt(variance + EPSILON);
    }
    PUSH_WORDS(columns, count, f32_to_bits(EPSILON), 0, 0, 0);
    finish(kernel, rows, 1, 1, 'f', count);
}

static void argmax(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    for (uint32_t i = 0; i < count; i++)
        if (a[i] > a[i - i % columns + (uint32_t)expected[i / columns]])
            expected[i / columns] = i % columns;
    PUSH_WORDS(columns, rows, 0, 0, 0, 0);
    finish(kernel, rows, 1, 1, 'i', rows);
}

/* Each row is a head of its own token. */
static void rotate_halves(const Kernel *kernel)
{
    SHAPE;
    uint32_t positions[16 * MAX_SCALE], half = columns / 2;
    float ratio = powf(10000, -2.0F / (float)columns);
    bind_random(0, F32, a, count);
    for (uint32_t row = 0; row < rows; row++) {
        positions[row] = 3 * (row % kernel->size[1]);
        for (uint32_t i = 0, at = row * columns; i < half; i++, at++) {
            double angle = positions[row] * pow(ratio, i);
            expected[at] = a[at] * cos(angle) - a[at + half] * sin(angle);
            expected[at + half] = a[at] * sin(angle) + a[at + half] * cos(angle);
        }
    }
    bind(1, positions, rows * sizeof(*positions));
    bind_unused(2);
    bind_unused(4);
    PUSH_WORDS(2, rows, columns, 0, f32_to_bits(1), f32_to_bits(10000), 0, f32_to_bits(1), 0, 0,
               f32_to_bits(ratio));
    PUSH_WORDS(0, 0, 0, 0, 0, 0, 0, 0, columns, 1, rows, columns, columns, count, columns, columns, count, 0,
               0);
    finish(kernel, rows, divide_up(half, 256), 3, 'f', count);
}

static void add_bias(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    bind_random(1, F16, b, columns);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = a[i] + b[i % columns];
    push_binary(columns, rows, 0);
    finish(kernel, 1, divide_up(count, 512), 2, 'f', count);
}

static void unary(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, kernel->a, a, count);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = kernel->function(a[i], 0);
    push_unary(columns, rows, 0.75F, 2);
    finish(kernel, 1, divide_up(count, 512), 1, kernel->a == F16 ? 'e' : 'f', count);
}

static void binary(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, F32, a, count);
    bind_random(1, F32, b, count);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = kernel->function(a[i], b[i]);
    PUSH_WORDS(count, 0, 0, 0, 0, 0);
    finish(kernel, 1, divide_up(count, 512), 2, 'f', count);
}

static void gather_rows(const Kernel *kernel)
{
    SHAPE;
    uint32_t chosen[4 * MAX_SCALE], taken = 4 * scale;
    for (uint32_t i = 0; i < taken; i++)
        chosen[i] = i / 4 * kernel->size[1] + (const uint32_t[]){5, 0, 3, 5}[i % 4];
    bind_random(0, kernel->a, a, count);
    bind(1, chosen, taken * sizeof(*chosen));
    for (uint32_t i = 0; i < taken * columns; i++)
        expected[i] = a[chosen[i / columns] * columns + i % columns];
    uint32_t blocks = columns / types[kernel->a].elements;
    PUSH_WORDS(count, columns, rows, 1, 1, 1, blocks, blocks * rows, blocks * rows);
    push_shape(taken, 1);
    push_shape(columns, taken);
    PUSH_WORDS(0, 0, 0, 0);
    finish(kernel, divide_up(columns, 1024), taken, 2, 'e', (size_t)taken * columns);
}

static void dequantize(const Kernel *kernel)
{
    SHAPE;
    bind_random(0, kernel->a, expected, count);
    PUSH_WORDS(rows, columns, columns, columns, count);
    finish(kernel, divide_up(count, 256 * 256), 1, 1, 'e', count);
}

static double scaled(double x, double unused)
{
    return 0.75 * x + 2 + unused;
}

static double hyperbolic_tangent(double x, double unused)
{
    return tanh(x + unused);
}

static double gelu(double x, double unused)
{
    return 0.5 * x * (1 + tanh(0.7978845608 * x * (1 + 0.044715 * x * x))) + unused;
}

static double silu_gradient(double gradient, double x)
{
    double s = 1 / (1 + exp(-x));
    return gradient * s * (1 + x * (1 - s));
}

#define SINGLE 1e-5
#define HALF 2e-3
#define HALF_SUMS 2e-2

static const Kernel kernels[] = {
    {"matmul_f32_f32_fp32-m", matrix_multiply, F32, F32, {128, 64, 128, 64}, SINGLE, NULL},
    {"matmul_f32_f32-s", matrix_multiply, F32, F32, {50, 37, 100, 32}, HALF, NULL},
    {"matmul_f16_fp32-m", matrix_multiply, F16, F16, {64, 64, 256, 64}, SINGLE, NULL},
    {"matmul_f16_f32_fp32-s", matrix_multiply, F16, F32, {45, 33, 72, 32}, SINGLE, NULL},
    {"matmul_quant_f32_fp32-q4_k-m", matrix_multiply, Q4_K, F32, {64, 64, 256, 64}, SINGLE, NULL},
    {"matmul_quant_f32_f16acc-q4_0-m", matrix_multiply, Q4_0, F32, {64, 64, 128, 64}, HALF_SUMS, NULL},
    {"mul_mat_vec_q4_0_f32_f32_subgroup_no_shmem-n1", matrix_vector, Q4_0, F32, {33, 1, 4096}, SINGLE, NULL},
    {"mul_mat_vec_q5_0_f32_f32_subgroup-n4", matrix_vector, Q5_0, F32, {8, 4, 4096}, SINGLE, NULL},
    {"mul_mat_vec_q8_0_f32_f32_subgroup_no_shmem-n1", matrix_vector, Q8_0, F32, {32, 1, 2880}, SINGLE, NULL},
    {"mul_mat_vec_q4_k_f32_f32_subgroup-n1", matrix_vector, Q4_K, F32, {16, 1, 11008}, SINGLE, NULL},
    {"mul_mat_vec_q6_k_f32_f32_subgroup-n1", matrix_vector, Q6_K, F32, {17, 1, 4096}, SINGLE, NULL},
    {"mul_mat_vec_f32_f32_f32-n4", matrix_vector, F32, F32, {16, 4, 896}, SINGLE, NULL},
    {"mul_mat_vec_f16_f16_f32_subgroup-n1", matrix_vector, F16, F16, {16, 1, 4096}, SINGLE, NULL},
    {"flash_attn_f32_f16-prefill64", attention, F32, F16, {64, 16, 128, 8}, HALF_SUMS, NULL},
    {"flash_attn_f32_f16-decode128", attention, F32, F16, {128, 1, 200, 1}, HALF_SUMS, NULL},
    {"soft_max_f32_f16", softmax, F32, F16, {1000, 16}, SINGLE, NULL},
    {"soft_max_back_f32", softmax_gradient, F32, F32, {500, 8}, SINGLE, NULL},
    {"rms_norm_f32", rms_norm, F32, F32, {4096, 4}, SINGLE, NULL},
    {"l2_norm_f32", l2_norm, F32, F32, {1536, 4}, SINGLE, NULL},
    {"group_norm_f32", group_norm, F32, F32, {2560, 4}, SINGLE, NULL},
    {"argmax_f32", argmax, F32, F32, {32000, 2}, 0, NULL},
    {"rope_neox_f32", rotate_halves, F32, F32, {128, 16}, HALF, NULL},
    {"add_f32_f16_f32", add_bias, F32, F16, {896, 5}, SINGLE, NULL},
    {"scale_f32", unary, F32, F32, {896, 5}, SINGLE, scaled},
    {"tanh_f32", unary, F32, F32, {896, 5}, SINGLE, hyperbolic_tangent},
    {"gelu_f16", unary, F16, F16, {3072, 2}, HALF, gelu},
    {"silu_back_f32", binary, F32, F32, {896, 5}, SINGLE, silu_gradient},
    {"get_rows_q8_0", gather_rows, Q8_0, F32, {2048, 8}, HALF, NULL},
    {"dequant_q6_k", dequantize, Q6_K, F32, {4096, 16}, HALF, NULL},
};

int main(int argc, char **argv)
{
    if (argc > 2)
        scale = (uint32_t)strtoul(argv[2], NULL, 10);
    if (!scale || scale > MAX_SCALE)
        return 2;
    for (const Kernel *kernel = kernels; kernel < kernels + COUNT_OF(kernels); kernel++) {
        if (argc < 2) {
            puts(kernel->name);
        } else if (strcmp(argv[1], kernel->name) == 0) {
            kernel->make(kernel);
            return 0;
        }
    }
    return argc < 2 ? 0 : 2;
}
