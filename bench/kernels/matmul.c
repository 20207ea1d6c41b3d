// Adds the product of two dense matrices to a third, with the loops in the order that reads rows.
#include "kernel.h"

static void add_product(const double *a, const double *b, double *sum, long order) {
    for (long i = 0; i < order; i++) {
        for (long k = 0; k < order; k++) {
            double factor = a[i * order + k];
            for (long j = 0; j < order; j++)
                sum[i * order + j] += factor * b[k * order + j];
        }
    }
}

static double *random_matrix(long order) {
    double *matrix = zeroed(order * order, sizeof *matrix);
    for (long i = 0; i < order; i++)
        for (long j = 0; j < order; j++)
            matrix[i * order + j] = random_fraction();
    return matrix;
}

int main(int argc, char **argv) {
    long sizes[2];
    read_sizes(argc, argv, sizes, 2, "matmul ORDER PRODUCTS");
    long order = sizes[0], products = sizes[1];
    double *a = random_matrix(order);
    double *b = random_matrix(order);
    double *sum = random_matrix(order);
    for (long product = 0; product < products; product++)
        add_product(a, b, sum, order);
    print_checksum(sum, (size_t)(order * order) * sizeof *sum);
    free(a);
    free(b);
    free(sum);
    return 0;
}
