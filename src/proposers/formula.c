// Genetic programming of the knobs whose values are formulas (Stephenson et al., Meta
// Optimization).
//
// The population is every formula that has been tried, and a formula is as fit as it fared against
// the incumbent of its day. There are only tens of trials, not thousands, so new material comes as
// small rules, which say nothing outside their condition.
#include "proposers/strategies.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_POPULATION = 3, TOURNAMENT = 3 };

// Fitness is a log gain. A formula that changes nothing is penalised, and so is each node.
static const double duplicate_fitness = -0.004, node_fitness = -1e-5;

typedef struct {
    const Knob *knob;
    double *fitness; // of each value; NAN if it has not been tried
    int tried;
    Random *random;
} Population;

static void push(Formula *formula, FormulaNode node) {
    if (formula->count < MOST_NODES)
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a count starts at 0 and only grows
        formula->nodes[formula->count] = node;
    formula->count++;
}

static void push_nodes(Formula *formula, const Formula *from, int start, int end) {
    for (int i = start; i < end; i++)
        push(formula, from->nodes[i]);
}

// The number is rounded to about two digits, so that the formula reads well.
static FormulaNode number_near(double number, Random *random) {
    number *= exp2(random_normal(random));
    double size = fmin(fmax(fabs(number), 0.1), 1e4);
    double unit = 10;
    if (size < 2)
        unit = 0.1;
    else if (size < 100)
        unit = 1;
    return (FormulaNode){.number = copysign(round(size / unit) * unit, number)};
}

static FormulaNode any_term(const Population *population) {
    int count = 1;
    while (population->knob->terms[count].name)
        count++;
    return (FormulaNode){.kind = OPERATOR_TERM, .term = random_below(population->random, count)};
}

static void push_condition(const Population *population, Formula *formula) {
    FormulaNode term = any_term(population);
    FormulaNode threshold =
        number_near(population->knob->terms[term.term].typical, population->random);
    bool below = random_below(population->random, 2);
    push(formula, (FormulaNode){.kind = OPERATOR_LESS});
    push(formula, below ? term : threshold);
    push(formula, below ? threshold : term);
}

static void push_rule(const Population *population, Formula *formula) {
    static const double factors[] = {-1, -1, 2, 4, 8};
    int conditions = 1 + random_below(population->random, 2);
    for (int i = 0; i < conditions; i++)
        push(formula, (FormulaNode){.kind = OPERATOR_MULTIPLY});
    push(formula,
         (FormulaNode){.number = factors[random_below(population->random, COUNT(factors))]});
    for (int i = 0; i < conditions; i++)
        push_condition(population, formula);
}

static void push_tree(const Population *population, int depth, Formula *formula) {
    Random *random = population->random;
    if (!depth || !random_below(random, 3)) {
        push(formula, random_below(random, 3) ? any_term(population) : number_near(4, random));
        return;
    }
    int kind = OPERATOR_LESS + random_below(random, OPERATOR_COUNT - OPERATOR_LESS);
    push(formula, (FormulaNode){.kind = (Operator)kind});
    push_tree(population, depth - 1, formula);
    push_tree(population, depth - 1, formula);
}

static Formula choose_parent(const Population *population) {
    const double *fitness = population->fitness;
    int best = -1;
    for (int drawn = 0; drawn < TOURNAMENT + population->tried / 4;) {
        int value = random_below(population->random, population->knob->values.count);
        if (isnan(fitness[value]))
            continue;
        if (best < 0 || fitness[value] > fitness[best])
            best = value;
        drawn++;
    }
    Formula parent;
    formula_parse(population->knob->values.items[best], population->knob->terms, &parent);
    return parent;
}

// The child's count is beyond MOST_NODES if it has grown too large.
static Formula breed(const Population *population) {
    enum { FRESH, ADD_RULE, NARROW, NUDGE, MUTATE, CROSS, WAYS };
    static const double chances[WAYS] = {2, 2, 1, 3, 1, 2};
    Random *random = population->random;
    Formula child = {0};
    int way = population->tried < LEAST_POPULATION ? FRESH : random_weighted(random, chances, WAYS);
    if (way == FRESH) {
        push_rule(population, &child);
        return child;
    }

    // The parent's subtree from `cut` to `end` is changed. A new rule or condition takes the root.
    Formula parent = choose_parent(population);
    Formula mate = choose_parent(population);
    int cut = way == ADD_RULE || way == NARROW ? 0 : random_below(random, parent.count);
    int end = formula_skip(&parent, cut);
    int graft = random_below(random, mate.count);
    if (way == NUDGE) {
        for (int i = cut; i < end; i++)
            if (parent.nodes[i].kind == OPERATOR_NUMBER)
                parent.nodes[i] = number_near(parent.nodes[i].number, random);
        return parent;
    }
    push_nodes(&child, &parent, 0, cut);
    if (way == ADD_RULE) {
        push(&child, (FormulaNode){.kind = OPERATOR_ADD});
        push_nodes(&child, &parent, cut, end);
        push_rule(population, &child);
    } else if (way == NARROW) {
        push(&child, (FormulaNode){.kind = OPERATOR_MULTIPLY});
        push_nodes(&child, &parent, cut, end);
        push_condition(population, &child);
    } else if (way == MUTATE) {
        push_tree(population, 2, &child);
    } else {
        push_nodes(&child, &mate, graft, formula_skip(&mate, graft));
    }
    push_nodes(&child, &parent, end, parent.count);
    return child;
}

// A winner gains over the winners before it, so a later winner is fitter than all of them.
static void compute_fitness(const History *history, int knob, Population *population) {
    const Strings *values = &population->knob->values;
    double winners_gain = 0;
    for (int i = 0; i < values->count; i++)
        population->fitness[i] = NAN;
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        int value = point_get(&trial->change, knob);
        if (value == UNSET || trial->state == TRIAL_PENDING || trial->state == TRIAL_REJECTED)
            continue;
        Formula formula;
        formula_parse(values->items[value], population->knob->terms, &formula);
        double relative_gain =
            trial->state == TRIAL_DUPLICATE ? duplicate_fitness : trial->relative_gain;
        if (isnan(population->fitness[value]))
            population->tried++;
        population->fitness[value] = winners_gain + relative_gain + node_fitness * formula.count;
        if (trial->won)
            winners_gain += relative_gain;
    }
}

// A knob for which the incumbent has a formula is the likelier to be bred further.
static int choose_knob(const ProposerContext *context, const Point *incumbent) {
    const Space *space = context->history->space;
    double *weights = memory_new((size_t)space->count, sizeof *weights);
    for (int i = 0; i < space->count; i++)
        if (space->knobs[i].terms && subject_is_active(context->subject, incumbent, i))
            weights[i] = space->knobs[i].cost_share * (point_get(incumbent, i) == UNSET ? 1 : 3);
    int knob = random_weighted(context->random, weights, space->count);
    free(weights);
    return knob;
}

bool propose_formula(const ProposerContext *context, Point *point) {
    const History *history = context->history;
    *point = history->trials[history->incumbent].point;
    int knob = choose_knob(context, point);
    if (knob < 0)
        return false;
    const Knob *definition = &history->space->knobs[knob];
    Population population = {.knob = definition,
                             .fitness =
                                 memory_new((size_t)definition->values.count, sizeof(double)),
                             .random = context->random};
    compute_fitness(history, knob, &population);
    Formula child = breed(&population);
    free(population.fitness);
    if (child.count > MOST_NODES)
        return false;
    char *text = formula_print(&child, definition->terms);
    point_set(point, knob, space_intern(history->space, knob, text));
    free(text);
    return true;
}
