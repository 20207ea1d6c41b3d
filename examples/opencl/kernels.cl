// A 5×5 convolution written five ways, a matrix product, a sum and a transpose.
// The image has a border of two pixels, so that no read needs a test.
#define RADIUS 2
#define TAPS (2 * RADIUS + 1)
#define TILE 16

#define CONVOLUTION(name)                                                                          \
    __kernel void name(__global const float *image, __global const float *weights,                 \
                       __global float *out, int width)
#define PIXEL(dx, dy) image[(y + (dy)) * (width + 2 * RADIUS) + x + (dx)]
#define TAP(dx, dy) sum += PIXEL(dx, dy) * weights[(dy) * TAPS + (dx)];
#define ROW(dy) TAP(0, dy) TAP(1, dy) TAP(2, dy) TAP(3, dy) TAP(4, dy)
#define STORE_CLAMPED                                                                              \
    if (sum > 12.0f)                                                                               \
        out[y * width + x] = 12.0f;                                                                \
    else                                                                                           \
        out[y * width + x] = sum;

CONVOLUTION(plain) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = 0; dy < TAPS; dy++)
        for (int dx = 0; dx < TAPS; dx++)
            TAP(dx, dy)
    STORE_CLAMPED
}

CONVOLUTION(tiled) {
    __local float tile[TILE + 2 * RADIUS][TILE + 2 * RADIUS];
    int x = get_group_id(0) * TILE, y = get_group_id(1) * TILE;
    int across = get_local_id(0), down = get_local_id(1);
    for (int dy = down; dy < TILE + 2 * RADIUS; dy += TILE)
        for (int dx = across; dx < TILE + 2 * RADIUS; dx += TILE)
            tile[dy][dx] = PIXEL(dx, dy);
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int dy = 0; dy < TAPS; dy++)
        for (int dx = 0; dx < TAPS; dx++)
            sum += tile[down + dy][across + dx] * weights[dy * TAPS + dx];
    x += across;
    y += down;
    STORE_CLAMPED
}

CONVOLUTION(rows) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = 0; dy < TAPS; dy++) {
        ROW(dy)
    }
    STORE_CLAMPED
}

CONVOLUTION(unrolled) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    ROW(0) ROW(1) ROW(2) ROW(3) ROW(4)
    STORE_CLAMPED
}

CONVOLUTION(selecting) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    ROW(0) ROW(1) ROW(2) ROW(3) ROW(4)
    out[y * width + x] = sum > 12.0f ? 12.0f : sum;
}

__kernel void product(__global const float *a, __global const float *b, __global float *out, int width) {
    int column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= width)
        return;
    float sum = 0;
    for (int k = 0; k < width; k++)
        sum += a[row * width + k] * b[k * width + column];
    out[row * width + column] = sum;
}

// The sum of each tile.
__kernel void reduce(__global const float *a, __global const float *b, __global float *out, int width) {
    __local float partial[TILE * TILE];
    int item = get_local_id(1) * TILE + get_local_id(0);
    partial[item] = a[get_global_id(1) * width + get_global_id(0)];
    for (int step = TILE * TILE / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            partial[item] += partial[item + step];
    }
    if (item == 0)
        out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = partial[0];
}

__kernel void transpose(__global const float *a, __global const float *b, __global float *out, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * width + y] = a[y * width + x];
}
