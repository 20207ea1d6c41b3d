#include "ml/bayes_net.h"

#include <math.h>

static int parent_bits(const BayesNode *node, uint64_t row) {
    int bits = 0;
    for (int i = 0; i < node->parent_count; i++)
        bits |= (int)(row >> node->parents[i] & 1) << i;
    return bits;
}

// Sets the node's chances, and returns the marginal log likelihood of the rows.
static double fit(BayesNode *node, int index, const uint64_t *rows, int row_count) {
    double counts[1 << MOST_PARENTS][2] = {0}, score = 0, true_count = 0;
    for (int i = 0; i < row_count; i++) {
        counts[parent_bits(node, rows[i])][rows[i] >> index & 1]++;
        true_count += (double)(rows[i] >> index & 1);
    }
    for (int i = 0, sign; i < 1 << node->parent_count; i++) {
        double no = counts[i][false], yes = counts[i][true];
        node->chances[i] = (yes + (true_count + 0.5) / (row_count + 1)) / (no + yes + 1);
        score += lgamma_r(no + 1, &sign) + lgamma_r(yes + 1, &sign) - lgamma_r(no + yes + 2, &sign);
    }
    return score;
}

static BayesNode learn_node(int index, const uint64_t *rows, int row_count) {
    // Among many nodes some agree by chance, so each parent must raise the score by a penalty.
    double penalty = log(index + 1);
    BayesNode best = {0};
    double best_score = fit(&best, index, rows, row_count);
    for (int wanted = 1; wanted <= MOST_PARENTS && best.parent_count == wanted - 1; wanted++) {
        BayesNode grown = best;
        grown.parent_count = wanted;
        for (int parent = 0; parent < index; parent++) {
            grown.parents[wanted - 1] = parent;
            double score = fit(&grown, index, rows, row_count) - penalty * wanted;
            if (score > best_score) {
                best_score = score;
                best = grown;
            }
        }
    }
    return best;
}

void bayes_net_learn(BayesNet *net, int count, const uint64_t *rows, int row_count) {
    net->count = count;
    for (int i = 0; i < count; i++)
        net->nodes[i] = learn_node(i, rows, row_count);
}

uint64_t bayes_net_sample(const BayesNet *net, int given, uint64_t evidence, Random *random) {
    for (int i = given; i < net->count; i++) {
        const BayesNode *node = &net->nodes[i];
        if (random_unit(random) < node->chances[parent_bits(node, evidence)])
            evidence |= UINT64_C(1) << i;
    }
    return evidence;
}
