#include "experience/recall.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

// The evidence: on which side of the middle a program lies, along the axes on which programs differ
// most.
enum { AXES = 3 };
enum { POWER_STEPS = 60, GUESS_DRAWS = 200, LEAST_SEEN = 3 };

// The weight of a precedent halves by this rank.
static const double half_rank = 4;
// A decision is taken to have done nothing on one more neighbour, of this weight.
static const double doubt = 0.5;

// Each trait is set against its mean and spread. The new program is the last row.
typedef struct {
    double (*rows)[2 * TRAITS];
    int count;
} Cloud;

static const Traits *traits_at(const Precedents *precedents, const Traits *own, int index) {
    return index < precedents->count ? &precedents->items[index].traits : own;
}

// A precedent without hot traits counts as hot all over.
static Cloud cloud_make(const Precedents *precedents, const Traits *own) {
    Cloud cloud = {memory_new((size_t)precedents->count + 1, sizeof *cloud.rows),
                   precedents->count + 1};
    for (int column = 0; column < (traits_exist(own->hot) ? 2 : 1) * TRAITS; column++) {
        double mean = 0, squares = 0;
        for (int i = 0; i < cloud.count; i++) {
            const Traits *traits = traits_at(precedents, own, i);
            double value =
                (column >= TRAITS && traits_exist(traits->hot) ? traits->hot
                                                               : traits->whole)[column % TRAITS];
            cloud.rows[i][column] = value;
            mean += value / cloud.count;
            squares += value * value / cloud.count;
        }
        double spread = sqrt(fmax(0, squares - mean * mean)) + 0.01;
        for (int i = 0; i < cloud.count; i++)
            cloud.rows[i][column] =
                (cloud.rows[i][column] - mean) / spread * (column >= TRAITS ? 2 : 1);
    }
    return cloud;
}

typedef struct {
    const Precedent *precedent;
    double distance;
} Neighbour;

static int by_distance(const void *one, const void *other) {
    const Neighbour *a = one, *b = other;
    if (a->distance != b->distance)
        return a->distance > b->distance ? 1 : -1;
    return (a->precedent > b->precedent) - (a->precedent < b->precedent);
}

static Neighbour *rank_neighbours(const Precedents *precedents, Cloud cloud) {
    Neighbour *neighbours = memory_new((size_t)precedents->count, sizeof *neighbours);
    for (int i = 0; i < precedents->count; i++) {
        neighbours[i].precedent = &precedents->items[i];
        for (int k = 0; k < 2 * TRAITS; k++)
            neighbours[i].distance += pow(cloud.rows[i][k] - cloud.rows[precedents->count][k], 2);
    }
    qsort(neighbours, (size_t)precedents->count, sizeof *neighbours, by_distance);
    return neighbours;
}

static int by_hope(const void *one, const void *other) {
    const Hunch *a = one, *b = other;
    return (a->hope < b->hope) - (a->hope > b->hope);
}

static void find_hunches(Recall *recall, const Neighbour *neighbours) {
    Index by_decision = {0};
    double *weights = NULL;
    for (int rank = 0; rank < recall->precedents.count; rank++) {
        const Precedent *precedent = neighbours[rank].precedent;
        double weight = 1 / (1 + rank / half_rank);
        for (int i = 0; i < precedent->tried.count; i++) {
            Hash key = hash_text(0, precedent->tried.items[i]);
            int index = index_get(&by_decision, key), count = recall->hunch_count;
            if (!weights || index < 0) {
                index = count;
                index_put(&by_decision, key, index);
                *APPEND(weights, count) = doubt;
                APPEND(recall->hunches, recall->hunch_count)->decision = precedent->tried.items[i];
            }
            Hunch *hunch = &recall->hunches[index];
            double effect = precedent->effects[i];
            weights[index] += weight;
            *hunch = (Hunch){hunch->decision, hunch->expected + weight * effect,
                             hunch->error + weight * effect * effect,
                             hunch->hope + weight * fmax(0, effect), hunch->seen + 1};
        }
    }
    for (int i = 0; weights && i < recall->hunch_count; i++) {
        Hunch *hunch = &recall->hunches[i];
        hunch->expected /= weights[i];
        hunch->hope /= weights[i];
        hunch->error =
            sqrt(fmax(0, hunch->error / weights[i] - pow(hunch->expected, 2)) / hunch->seen);
    }
    if (recall->hunch_count)
        qsort(recall->hunches, (size_t)recall->hunch_count, sizeof(Hunch), by_hope);
    free(weights);
    index_release(&by_decision);
}

static double along(const double *row, const double *axis) {
    double sum = 0;
    for (int k = 0; k < 2 * TRAITS; k++)
        sum += row[k] * axis[k];
    return sum;
}

// Finds the first principal component, notes each row's side as a bit, and takes it out of them.
static void split_cloud(Cloud cloud, int bit, uint64_t *sides) {
    double axis[2 * TRAITS];
    for (int k = 0; k < 2 * TRAITS; k++)
        axis[k] = sin(k + 1);
    for (int step = 0; step < POWER_STEPS; step++) {
        double next[2 * TRAITS] = {0};
        for (int i = 0; i < cloud.count; i++) {
            double reach = along(cloud.rows[i], axis);
            for (int k = 0; k < 2 * TRAITS; k++)
                next[k] += reach * cloud.rows[i][k];
        }
        double length = sqrt(along(next, next)) + 1e-12;
        for (int k = 0; k < 2 * TRAITS; k++)
            axis[k] = next[k] / length;
    }
    for (int i = 0; i < cloud.count; i++) {
        double reach = along(cloud.rows[i], axis);
        sides[i] |= (uint64_t)(reach > 0) << bit;
        for (int k = 0; k < 2 * TRAITS; k++)
            cloud.rows[i][k] -= reach * axis[k];
    }
}

// The nodes are the decisions that have won most often. Gives their number, with the evidence.
static int choose_nodes(Recall *recall) {
    Hunch *wins = NULL;
    int count = 0, nodes = AXES;
    Index by_decision = {0};
    const Precedents *all = &recall->precedents;
    for (const Precedent *precedent = all->items; precedent < all->items + all->count; precedent++)
        for (int i = 0; i < precedent->winner_count; i++)
            for (char *const *decision = precedent->winners[i].items; decision && *decision;
                 decision++) {
                Hash key = hash_text(0, *decision);
                if (!wins || index_get(&by_decision, key) < 0) {
                    index_put(&by_decision, key, count);
                    APPEND(wins, count)->decision = *decision;
                }
                wins[index_get(&by_decision, key)].hope += i ? 1 : MOST_WINNERS;
            }
    if (count)
        qsort(wins, (size_t)count, sizeof *wins, by_hope);
    for (int i = 0; i < count && nodes < MOST_BELIEFS; i++)
        recall->beliefs[nodes++] = wins[i].decision;
    free(wins);
    index_release(&by_decision);
    return nodes;
}

static void learn_belief(Recall *recall, Cloud cloud) {
    uint64_t *sides = memory_new((size_t)cloud.count, sizeof *sides), *rows = NULL;
    int nodes = choose_nodes(recall), count = 0;
    for (int axis = 0; axis < AXES; axis++)
        split_cloud(cloud, axis, sides);
    for (int i = 0; i < recall->precedents.count; i++) {
        const Precedent *precedent = &recall->precedents.items[i];
        for (int k = 0; k < precedent->winner_count; k++) {
            uint64_t row = sides[i];
            for (int node = AXES; node < nodes; node++)
                row |= (uint64_t)(strings_find(&precedent->winners[k], recall->beliefs[node]) >= 0)
                       << node;
            *APPEND(rows, count) = row;
        }
    }
    belief_learn(&recall->belief, nodes, rows, count);
    recall->evidence = sides[cloud.count - 1];
    free(rows);
    free(sides);
}

void recall_init(Recall *recall, Precedents *precedents, const Traits *traits) {
    *recall = (Recall){*precedents};
    *precedents = (Precedents){0};
    Cloud cloud = cloud_make(&recall->precedents, traits);
    Neighbour *neighbours = rank_neighbours(&recall->precedents, cloud);
    for (int i = 0, found = 0; i < recall->precedents.count && found < MOST_NEAREST; i++)
        if (neighbours[i].precedent->winner_count)
            recall->nearest[found++] = neighbours[i].precedent;
    find_hunches(recall, neighbours);
    learn_belief(recall, cloud);
    free(neighbours);
    free((void *)cloud.rows);
}

void recall_release(Recall *recall) {
    precedents_release(&recall->precedents);
    free(recall->hunches);
}

void recall_draw(const Recall *recall, Random *random, Strings *decisions) {
    uint64_t drawn = belief_sample(&recall->belief, AXES, recall->evidence, random);
    for (int node = AXES; node < recall->belief.count; node++)
        if (drawn >> node & 1)
            strings_add(decisions, recall->beliefs[node]);
}

void recall_guess(const Recall *recall, Strings *decisions) {
    Strings drawn = {0};
    Random random = {1};
    for (int i = 0; i < GUESS_DRAWS; i++)
        recall_draw(recall, &random, &drawn);
    for (const Hunch *hunch = recall->hunches; hunch < recall->hunches + recall->hunch_count;
         hunch++) {
        int draws = 0;
        for (int i = 0; i < drawn.count; i++)
            draws += text_equal(drawn.items[i], hunch->decision);
        if (hunch->seen >= LEAST_SEEN &&
            hunch->expected > (2 * draws > GUESS_DRAWS ? 0 : 2 * hunch->error))
            strings_add(decisions, hunch->decision);
    }
    strings_release(&drawn);
}
