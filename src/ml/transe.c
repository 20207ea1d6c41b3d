#include "ml/transe.h"

#include "util/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { DRAWS = 100000, SCORED_DRAWS = DRAWS / 10 };

static const float margin = 1, first_rate = 0.02F;

typedef struct {
    int head, relation, tail;
} Triplet;

typedef struct {
    float *entities, *relations;
    int dimensions;
} Embedding;

static float *vector_of(float *vectors, int index, int dimensions) {
    return vectors + (size_t)index * (size_t)dimensions;
}

static void normalise(float *vector, int dimensions) {
    float squares = 0;
    for (int i = 0; i < dimensions; i++)
        squares += vector[i] * vector[i];
    for (int i = 0; i < dimensions; i++)
        vector[i] /= sqrtf(squares);
}

static void randomise(float *vectors, int count, int dimensions, Random *random) {
    for (int i = 0; i < count * dimensions; i++)
        vectors[i] = (float)random_normal(random);
    for (int i = 0; i < count; i++)
        normalise(vector_of(vectors, i, dimensions), dimensions);
}

// Returns the squared distance from head + relation to tail, and takes a gradient step that
// shortens it. A negative rate lengthens the distance, and a rate of 0 only measures it.
static float descend(const Embedding *embedding, Triplet triplet, float rate) {
    int dimensions = embedding->dimensions;
    float *head = vector_of(embedding->entities, triplet.head, dimensions);
    float *tail = vector_of(embedding->entities, triplet.tail, dimensions);
    float *relation = vector_of(embedding->relations, triplet.relation, dimensions);
    float distance = 0;
    for (int i = 0; i < dimensions; i++) {
        float gap = head[i] + relation[i] - tail[i];
        distance += gap * gap;
        head[i] -= rate * gap;
        relation[i] -= rate * gap;
        tail[i] += rate * gap;
    }
    if (rate != 0) {
        normalise(head, dimensions);
        normalise(tail, dimensions);
    }
    return distance;
}

// Lists each known triplet as often as the logarithm of its count, so that frequent ones, such as
// those of loads, do not drown the rest.
static int list_known(const Triplets *triplets, Triplet **known) {
    int count = 0, cells = triplets->entities * triplets->relations * triplets->entities;
    for (int cell = 0; cell < cells; cell++) {
        int row = cell / triplets->entities;
        for (int copies = (int)log2(1 + triplets->counts[cell]); copies > 0; copies--)
            *APPEND(*known, count) = (Triplet){.head = row / triplets->relations,
                                               .relation = row % triplets->relations,
                                               .tail = cell % triplets->entities};
    }
    return count;
}

static Triplet corrupt(Triplet triplet, int entities, Random *random) {
    bool replaces_head = random_below(random, 2);
    int entity = random_below(random, entities);
    if (replaces_head)
        triplet.head = entity;
    else
        triplet.tail = entity;
    return triplet;
}

double transe_train(const Triplets *triplets, int dimensions, Random *random, float *vectors) {
    Embedding embedding = {
        .entities = vectors,
        .relations = memory_new((size_t)triplets->relations * (size_t)dimensions, sizeof(float)),
        .dimensions = dimensions};
    randomise(embedding.entities, triplets->entities, dimensions, random);
    randomise(embedding.relations, triplets->relations, dimensions, random);
    Triplet *known = NULL;
    int count = list_known(triplets, &known);
    int nearer = 0;
    for (int draw = 0; count && draw < DRAWS; draw++) {
        Triplet real = known[random_below(random, count)];
        Triplet corrupted = corrupt(real, triplets->entities, random);
        float lead = descend(&embedding, corrupted, 0) - descend(&embedding, real, 0);
        if (draw >= DRAWS - SCORED_DRAWS && lead > 0)
            nearer++;
        if (lead < margin) {
            float rate = first_rate * (1 - (float)draw / (float)DRAWS);
            descend(&embedding, real, rate);
            descend(&embedding, corrupted, -rate);
        }
    }
    free(known);
    free(embedding.relations);
    return (double)nearer / (double)SCORED_DRAWS;
}
