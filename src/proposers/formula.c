// Genetic programming of the knobs whose values are formulas (Stephenson et al., Meta
// Optimization).
//
// The population is every formula that has been tried, and a formula is as fit as it fared against
// the incumbent of its day. There are only tens of trials, not thousands, so new material comes as
// small rules, which say nothing outside their condition.
#include "search/proposer.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_POPULATION = 3, TOURNAMENT = 3 };

// In log gain: a formula that changes nothing, and each node of any.
static const double idle_fitness = -0.004, node_fitness = -1e-5;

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

static void push_part(Formula *formula, const Formula *from, int start, int end) {
    for (int i = start; i < end; i++)
        push(formula, from->nodes[i]);
}

// Two digits, so that it reads well.
static FormulaNode number_near(double number, Random *random) {
    number *= exp2(random_normal(random));
    double size = fmin(fmax(fabs(number), 0.1), 1e4), unit = size < 2 ? 0.1 : size < 100 ? 1 : 10;
    return (FormulaNode){.number = copysign(round(size / unit) * unit, number)};
}

static FormulaNode any_term(const Population *population) {
    int count = 1;
    while (population->knob->terms[count].name)
        count++;
    return (FormulaNode){OPERATOR_TERM, random_below(population->random, count)};
}

static void push_condition(const Population *population, Formula *formula) {
    FormulaNode term = any_term(population);
    FormulaNode bar = number_near(population->knob->terms[term.term].typical, population->random);
    bool below = random_below(population->random, 2);
    push(formula, (FormulaNode){OPERATOR_LESS});
    push(formula, below ? term : bar);
    push(formula, below ? bar : term);
}

static void push_rule(const Population *population, Formula *formula) {
    static const double verdicts[] = {-1, -1, 2, 4, 8};
    int conditions = 1 + random_below(population->random, 2);
    for (int i = 0; i < conditions; i++)
        push(formula, (FormulaNode){OPERATOR_MULTIPLY});
    push(formula,
         (FormulaNode){.number = verdicts[random_below(population->random, COUNT(verdicts))]});
    for (int i = 0; i < conditions; i++)
        push_condition(population, formula);
}

static void push_tree(const Population *population, int depth, Formula *formula) {
    Random *random = population->random;
    if (!depth || !random_below(random, 3)) {
        push(formula, random_below(random, 3) ? any_term(population) : number_near(4, random));
        return;
    }
    push(formula, (FormulaNode){(Operator)(OPERATOR_LESS +
                                           random_below(random, OPERATOR_COUNT - OPERATOR_LESS))});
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
        best = best < 0 || fitness[value] > fitness[best] ? value : best;
        drawn++;
    }
    Formula parent;
    formula_parse(population->knob->values.items[best], population->knob->terms, &parent);
    return parent;
}

// Its count is beyond MOST_NODES if it has grown too large.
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

    Formula parent = choose_parent(population), mate = choose_parent(population);
    int cut = way <= NARROW ? 0 : random_below(random, parent.count),
        end = formula_skip(&parent, cut);
    int graft = random_below(random, mate.count);
    if (way == NUDGE) {
        for (int i = cut; i < end; i++)
            if (parent.nodes[i].kind == OPERATOR_NUMBER)
                parent.nodes[i] = number_near(parent.nodes[i].number, random);
        return parent;
    }
    push_part(&child, &parent, 0, cut);
    if (way <= NARROW) {
        push(&child, (FormulaNode){way == NARROW ? OPERATOR_MULTIPLY : OPERATOR_ADD});
        push_part(&child, &parent, cut, end);
        (way == NARROW ? push_condition : push_rule)(population, &child);
    } else if (way == MUTATE) {
        push_tree(population, 2, &child);
    } else {
        push_part(&child, &mate, graft, formula_skip(&mate, graft));
    }
    push_part(&child, &parent, end, parent.count);
    return child;
}

// A winner's edge is over the winners before it, so a later one is fitter than all of them.
static void gather(const History *history, int knob, Population *population) {
    const Strings *values = &population->knob->values;
    double standing = 0;
    for (int i = 0; i < values->count; i++)
        population->fitness[i] = NAN;
    for (const Trial *trial = history->trials; trial < history->trials + history->count; trial++) {
        int value = point_get(&trial->change, knob);
        if (value == UNSET || trial->state == TRIAL_PENDING || trial->state == TRIAL_REJECTED)
            continue;
        Formula formula;
        formula_parse(values->items[value], population->knob->terms, &formula);
        double edge = trial->state == TRIAL_DUPLICATE ? idle_fitness : trial->edge;
        population->tried += isnan(population->fitness[value]) != 0;
        population->fitness[value] = standing + edge + node_fitness * formula.count;
        standing += trial->won ? edge : 0;
    }
}

// One that has won is the likelier to be bred on.
static int choose_knob(const ProposerContext *proposer_context, const Point *incumbent) {
    const Space *space = proposer_context->history->space;
    double *weights = memory_new((size_t)space->count, sizeof *weights);
    for (int i = 0; i < space->count; i++)
        if (space->knobs[i].terms && subject_is_active(proposer_context->subject, incumbent, i))
            weights[i] = space->knobs[i].stake * (point_get(incumbent, i) == UNSET ? 1 : 3);
    int knob = random_weighted(proposer_context->random, weights, space->count);
    free(weights);
    return knob;
}

bool propose_formula(const ProposerContext *proposer_context, Point *point) {
    const History *history = proposer_context->history;
    *point = history->trials[history->incumbent].point;
    int knob = choose_knob(proposer_context, point);
    if (knob < 0)
        return false;
    const Knob *about = &history->space->knobs[knob];
    Population population = {about, memory_new((size_t)about->values.count, sizeof(double)),
                             .random = proposer_context->random};
    gather(history, knob, &population);
    Formula child = breed(&population);
    free(population.fitness);
    if (child.count > MOST_NODES)
        return false;
    char *text = formula_print(&child, about->terms);
    point_set(point, knob, space_intern(history->space, knob, text));
    free(text);
    return true;
}
