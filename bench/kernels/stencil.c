// Heat spreads over a plate whose edge is held cold: a five-point stencil between two grids.
#include "kernel.h"

static void spread(const double *from, double *to, long width, long height) {
    for (long y = 1; y < height - 1; y++) {
        for (long x = 1; x < width - 1; x++) {
            long at = y * width + x;
            to[at] = 0.2 *
                     (from[at] + from[at - 1] + from[at + 1] + from[at - width] + from[at + width]);
        }
    }
}

int main(int argc, char **argv) {
    long sizes[3];
    read_sizes(argc, argv, sizes, 3, "stencil WIDTH HEIGHT STEPS");
    long width = sizes[0], height = sizes[1], steps = sizes[2];
    double *grids[] = {zeroed(width * height, sizeof(double)),
                       zeroed(width * height, sizeof(double))};
    for (long y = 1; y < height - 1; y++)
        for (long x = 1; x < width - 1; x++)
            grids[0][y * width + x] = random_fraction();
    for (long step = 0; step < steps; step++)
        spread(grids[step % 2], grids[(step + 1) % 2], width, height);
    print_checksum(grids[steps % 2], (size_t)(width * height) * sizeof(double));
    free(grids[0]);
    free(grids[1]);
    return 0;
}
