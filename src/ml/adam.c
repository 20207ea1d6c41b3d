#include "ml/adam.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

static const float mean_decay = 0.9F, square_decay = 0.999F, epsilon = 1e-8F;

// A dead unit's averages would decay into denormal numbers, which are very slow.
static const float negligible = 1e-20F;

void adam_init(Adam *adam, int count) {
    *adam = (Adam){.means = memory_new((size_t)count, sizeof(float)),
                   .squares = memory_new((size_t)count, sizeof(float)),
                   .count = count};
}

void adam_release(Adam *adam) {
    free(adam->means);
    free(adam->squares);
    *adam = (Adam){0};
}

void adam_step(Adam *adam, float rate, const float *gradient, float *parameters) {
    adam->steps++;
    float step = rate / (1 - powf(mean_decay, (float)adam->steps));
    float scale = 1 / sqrtf(1 - powf(square_decay, (float)adam->steps));
    float *means = adam->means, *squares = adam->squares;
    for (int i = 0, count = adam->count; i < count; i++) {
        means[i] = mean_decay * means[i] + (1 - mean_decay) * gradient[i] + negligible;
        squares[i] =
            square_decay * squares[i] + (1 - square_decay) * gradient[i] * gradient[i] + negligible;
        parameters[i] -= step * means[i] / (sqrtf(squares[i]) * scale + epsilon);
    }
}
