// Bodies attract each other, every pair in every step: square roots, divisions and ordered sums.
#include <math.h>

#include "kernel.h"

typedef struct {
    double position[3], velocity[3], mass;
} Body;

static const double time_step = 1e-3;
// Keeps the force finite when two bodies meet.
static const double softening = 1e-2;

static void attract(Body *a, Body *b) {
    double apart[3], square = softening;
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = b->position[axis] - a->position[axis];
        square += apart[axis] * apart[axis];
    }
    double pull = time_step / (square * sqrt(square));
    for (int axis = 0; axis < 3; axis++) {
        a->velocity[axis] += apart[axis] * b->mass * pull;
        b->velocity[axis] -= apart[axis] * a->mass * pull;
    }
}

static void advance(Body *bodies, long count) {
    for (long i = 0; i < count; i++)
        for (long j = i + 1; j < count; j++)
            attract(&bodies[i], &bodies[j]);
    for (long i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            bodies[i].position[axis] += time_step * bodies[i].velocity[axis];
}

int main(int argc, char **argv) {
    long sizes[2];
    read_sizes(argc, argv, sizes, 2, "nbody BODIES STEPS");
    long count = sizes[0], steps = sizes[1];
    Body *bodies = zeroed(count, sizeof *bodies);
    for (long i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            bodies[i].position[axis] = random_fraction();
        bodies[i].mass = random_fraction() / (double)count;
    }
    for (long step = 0; step < steps; step++)
        advance(bodies, count);
    print_checksum(bodies, (size_t)count * sizeof *bodies);
    free(bodies);
    return 0;
}
