#include "ml/bayes_net.h"

#include <math.h>

static int case_of(const BayesNode *node, uint64_t row) {
    int bits = 0;
    for (int i = 0; i < node->parent_count; i++)
        bits |= (int)(row >> node->parents[i] & 1) << i;
    return bits;
}

// Sets the chances, and gives the log likelihood of the rows with those chances unknown.
static double fit(BayesNode *node, int index, const uint64_t *rows, int row_count) {
    double counts[1 << MOST_PARENTS][2] = {0}, score = 0, all = 0;
    for (int i = 0; i < row_count; i++) {
        counts[case_of(node, rows[i])][rows[i] >> index & 1]++;
        all += (double)(rows[i] >> index & 1);
    }
    for (int i = 0, sign; i < 1 << node->parent_count; i++) {
        double no = counts[i][false], yes = counts[i][true];
        node->chances[i] = (yes + (all + 0.5) / (row_count + 1)) / (no + yes + 1);
        score += lgamma_r(no + 1, &sign) + lgamma_r(yes + 1, &sign) - lgamma_r(no + yes + 2, &sign);
    }
    return score;
}

static BayesNode learn_node(int index, const uint64_t *rows, int row_count) {
    // Among so many nodes some agree by chance, so a parent must explain this much.
    double price = log(index + 1);
    BayesNode best = {0};
    double most = fit(&best, index, rows, row_count);
    for (int wanted = 1; wanted <= MOST_PARENTS && best.parent_count == wanted - 1; wanted++) {
        BayesNode grown = best;
        grown.parent_count = wanted;
        for (int parent = 0; parent < index; parent++) {
            grown.parents[wanted - 1] = parent;
            double score = fit(&grown, index, rows, row_count) - price * wanted;
            if (score > most) {
                most = score;
                best = grown;
            }
        }
    }
    return best;
}

void bayes_net_learn(BayesNet *belief, int count, const uint64_t *rows, int row_count) {
    belief->count = count;
    for (int i = 0; i < count; i++)
        belief->nodes[i] = learn_node(i, rows, row_count);
}

uint64_t bayes_net_sample(const BayesNet *belief, int given, uint64_t evidence, Random *random) {
    for (int i = given; i < belief->count; i++) {
        const BayesNode *node = &belief->nodes[i];
        evidence |= (uint64_t)(random_unit(random) < node->chances[case_of(node, evidence)]) << i;
    }
    return evidence;
}
