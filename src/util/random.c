#include "util/random.h"

#include <math.h>

uint64_t random_bits(Random *random) {
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double random_unit(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

int random_below(Random *random, int bound) {
    return (int)(random_unit(random) * bound);
}

double random_normal(Random *random) {
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

int random_weighted(Random *random, const double *weights, int count) {
    int chosen = -1;
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += weights[i];
        if (weights[i] > 0 && random_unit(random) * total <= weights[i])
            chosen = i;
    }
    return chosen;
}
