// Learning from other programs, and breeding formulas, on made-up programs whose truth is known.
#include "proposers/experience.h"
#include "experience/summarise.h"
#include "ml/logistic.h"
#include "proposers/strategies.h"
#include "search/search.h"
#include "unit.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { KNOBS = 40, PROGRAMS = 12, SITES = 20, TRIES = 60 };

static const Term terms[] = {{"size", 10}, {"depth", 1}, {0}};

// Programs of one kind gain 10% by each of three knobs, which cost the other kind as much. A
// formula gains 1% for each site under size 6 that it says yes to, and loses that for any other.
typedef struct {
    int kind;
    Space space;
    Point *built[4 * TRIES];
    int count;
} Toy;

static double knob_gain(const Toy *toy, int knob) {
    if (knob >= 6)
        return -0.01;
    return knob / 3 == toy->kind ? 0.1 : -0.1;
}

static double site_gain(const Formula *formula, int size) {
    if (formula_value(formula, (const double[]){size, size % 3}) < 1)
        return 0;
    return size < 6 ? 0.01 : -0.01;
}

static double cost_of(const Toy *toy, const Point *point) {
    double gain = 0;
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &toy->space.knobs[choice->knob];
        Formula formula;
        if (!knob->terms)
            gain += knob_gain(toy, choice->knob);
        else if (formula_parse(knob->values.items[choice->value], terms, &formula))
            for (int size = 0; size < SITES; size++)
                gain += site_gain(&formula, size);
    }
    return exp(-gain);
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    (void)error;
    Toy *toy = self;
    toy->built[toy->count] = memory_new(1, sizeof *point);
    *toy->built[toy->count] = *point;
    *built = (Built){.binary = point_hash(point), .runnable = toy->built[toy->count++]};
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker, (void)workload, (void)error;
    *pair = (Pair){.costs = {cost_of(self, runnables[0]), cost_of(self, runnables[1])}};
    return true;
}

static ProgramFeatures features_of(int kind, Random *random) {
    ProgramFeatures features = {0};
    for (int i = 0; i < PROGRAM_FEATURE_COUNT; i++)
        features.whole[i] = 0.3 + 0.1 * (i % 2 == kind) + 0.03 * random_normal(random);
    return features;
}

// Returns the incumbent's true log gain. `past_tuning` may be NULL.
static double tune(int kind, Propose *propose, int tries, const Predictor *predictor, uint64_t seed,
                   PastTuning *past_tuning) {
    Toy toy = {.kind = kind};
    Point none = {0};
    for (int i = 0; i <= KNOBS; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i);
        Knob *knob = space_knob(&toy.space, NULL, name);
        knob->role = text_copy(name);
        knob->terms = i == KNOBS ? terms : NULL;
        knob->priority = i < KNOBS;
        if (i < KNOBS)
            strings_add(&knob->values, "on");
    }
    Subject subject = {.self = &toy,
                       .space = &toy.space,
                       .workload_count = 1,
                       .exact = true,
                       .baseline.runnable = &none,
                       .recall = predictor,
                       .build = build,
                       .run_pair = run_pair};
    Strategy strategy = {.name = "toy", .proposers = {{.propose = propose, .chance = 1}}};
    Search search;
    search_init(&search, &subject,
                &(SearchOptions){.strategy = &strategy,
                                 .workers = 1,
                                 .evals = tries,
                                 .deadline = INFINITY,
                                 .seed = seed,
                                 .quiet = true});
    assert_true(search_run(&search, &(Error){0}));
    const Point *best = &search.history.trials[search.history.incumbent].point;
    double gain = -log(cost_of(&toy, best));
    if (past_tuning)
        summarise_history(&subject, &search.history, best, past_tuning);
    search_release(&search);
    for (int i = 0; i < toy.count; i++)
        free(toy.built[i]);
    space_release(&toy.space);
    return gain;
}

static void train_predictor(int kind, Predictor *predictor) {
    Random random = {.state = 7};
    PastTunings past_tunings = {0};
    for (int i = 0; i < PROGRAMS; i++) {
        PastTuning *past_tuning = APPEND(past_tunings.items, past_tunings.count);
        past_tuning->traits = features_of(i % 2, &random);
        tune(i % 2, propose_neighbour, 2 * TRIES, NULL, (uint64_t)i, past_tuning);
    }
    ProgramFeatures features = features_of(kind, &random);
    predictor_init(predictor, &past_tunings, &features);
}

TEST(both_methods_find_in_a_few_tries_what_won_on_the_same_kind_of_program) {
    for (int kind = 0; kind < 2; kind++) {
        Predictor predictor;
        train_predictor(kind, &predictor);
        assert_true(tune(kind, propose_neighbour, 4, NULL, 1, NULL) < 0.15);
        assert_near(tune(kind, propose_nearest, 1, &predictor, 1, NULL), 0.3, 1e-9);
        assert_true(tune(kind, propose_belief, 4, &predictor, 1, NULL) > 0.2);
        Strings predicted = {0};
        predictor_predict(&predictor, &predicted);
        strings_sort(&predicted);
        char *text = strings_join(&predicted, " ");
        assert_string_equal(text, kind ? "k3=on k4=on k5=on" : "k0=on k1=on k2=on");
        free(text);
        strings_release(&predicted);
        predictor_release(&predictor);
    }
}

TEST(the_effects_of_a_search_are_shared_out_among_its_decisions) {
    PastTuning past_tuning = {0};
    tune(0, propose_neighbour, 2 * TRIES, NULL, 1, &past_tuning);
    assert_near(past_tuning.effects[strings_find(&past_tuning.tried, "k1=on")], 0.1, 0.015);
    assert_near(past_tuning.effects[strings_find(&past_tuning.tried, "k4=on")], -0.1, 0.015);
    assert_near(past_tuning.effects[strings_find(&past_tuning.tried, "k20=on")], -0.01, 0.015);
    past_tuning_release(&past_tuning);
}

TEST(breeding_finds_a_better_formula_than_its_first_few) {
    double early = 0, late = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        early += tune(0, propose_formula, 3, NULL, seed, NULL) / 10;
        late += tune(0, propose_formula, 2 * TRIES, NULL, seed, NULL) / 10;
    }
    assert_true(early < 0.03 && late > 0.05);
}

// The third node is the conjunction of the first two, and the fourth is independent.
TEST(the_network_learns_which_nodes_depend_on_which) {
    uint64_t rows[400];
    Random random = {.state = 1};
    for (int i = 0; i < COUNT(rows); i++) {
        rows[i] = random_bits(&random) & 11;
        rows[i] |= (rows[i] & 3) == 3 ? 4 : 0;
    }
    BayesNet network;
    bayes_net_learn(&network, 4, rows, COUNT(rows));
    assert_int_equal(network.nodes[2].parent_count, 2);
    assert_int_equal(network.nodes[3].parent_count, 0);
    for (uint64_t evidence = 0; evidence < 4; evidence++) {
        int count = 0;
        for (int i = 0; i < 100; i++)
            count += (bayes_net_sample(&network, 2, evidence, &random) & 4) != 0;
        assert_near(count, evidence == 3 ? 100.0 : 0, 4);
    }
}

// One outcome in four is true at 0, and three in four at 1. The best fit has just those chances.
TEST(a_logistic_regression_gives_the_observed_chances) {
    const float rows[] = {0, 0, 0, 0, 1, 1, 1, 1};
    const bool outcomes[] = {true, false, false, false, true, true, true, false};
    Logistics model = {.inputs = 1};
    logistics_fit(&model, "pass", rows, outcomes, COUNT(rows));
    assert_near(logistics_chance(&model, "pass", &rows[0]), 0.25, 0.005);
    assert_near(logistics_chance(&model, "pass", &rows[4]), 0.75, 0.005);
    assert_near(logistics_chance(&model, "other", &rows[0]), 1, 0);
    logistics_release(&model);
}

RUN_TESTS(CASE(both_methods_find_in_a_few_tries_what_won_on_the_same_kind_of_program),
          CASE(the_effects_of_a_search_are_shared_out_among_its_decisions),
          CASE(breeding_finds_a_better_formula_than_its_first_few),
          CASE(the_network_learns_which_nodes_depend_on_which),
          CASE(a_logistic_regression_gives_the_observed_chances))
