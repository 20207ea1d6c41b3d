// Attribution to parts, on a simulated subject whose cost is the sum of six parts, and on real
// runs.
#include "process/threads.h"
#include "proposers/strategies.h"
#include "search/search.h"
#include "unit.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"
#include "workload/sampler.h"

#include <stdlib.h>

enum { PARTS = 6, KNOBS_IN_PART = 20, EVALS = 60 };

// The major knobs. OTHER gains 3% and shuts out all others; the parts' knobs need APART.
enum { APART, OTHER, FIRST_MINOR };

typedef struct {
    Space space;
    Subject subject;
    Random random;
    Point points[EVALS + 1]; // a runnable is one of these
    RankedChoice ranked[PARTS * KNOBS_IN_PART];
    int count;
    bool leaks; // one knob of each part moves work out of it, and adds to that work
} World;

static const Point presets[] = {{{{APART, 0}}, 1}, {{{OTHER, 0}}, 1}};

// One knob in five saves a twentieth of its part, and two cost as much.
static double part_cost(const World *world, const Point *point, int part, double *elsewhere) {
    double cost = 1.0 / (double)PARTS;
    for (int i = 0; i < KNOBS_IN_PART; i++) {
        if (point_get(point, FIRST_MINOR + part * KNOBS_IN_PART + i) == UNSET || i % 5 > 2)
            continue;
        bool leaks = world->leaks && i == 1;
        *elsewhere += leaks ? 0.5 * cost : 0;
        if (i % 5 == 0)
            cost *= 0.95;
        else
            cost *= leaks ? 0.6 : 1.05;
    }
    return cost;
}

static double true_cost(const World *world, const Point *point) {
    double cost = 0, elsewhere = 0;
    for (int part = 0; part < PARTS; part++)
        cost += part_cost(world, point, part, &elsewhere);
    return (cost + elsewhere) * (point_get(point, OTHER) == UNSET ? 1 : 0.97);
}

static int part_set(void *self, const Point *point) {
    (void)self;
    return point_get(point, APART) != UNSET;
}

static bool is_active(void *self, const Point *point, int knob) {
    return knob >= FIRST_MINOR && part_set(self, point);
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    (void)error;
    World *world = self;
    world->points[++world->count] = *point;
    *built = (Built){.binary = point_hash(point), .runnable = &world->points[world->count]};
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker, (void)workload, (void)error;
    World *world = self;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        double cost = true_cost(world, runnables[side]);
        pair->costs[side] = cost * exp(0.005 * random_normal(&world->random));
        for (int part = 0; part < PARTS; part++)
            pair->shares[side][part] =
                part_cost(world, runnables[side], part, &(double){0}) / cost +
                0.002 * random_normal(&world->random);
    }
    return true;
}

static void add_knobs(Space *space) {
    for (int i = 0; i < FIRST_MINOR + PARTS * KNOBS_IN_PART; i++) {
        char *name = text_format("knob%d", i);
        Knob *knob = space_knob(space, NULL, name);
        strings_add(&knob->values, "on");
        knob->priority = 1;
        knob->is_base = i < FIRST_MINOR;
        knob->part = knob->is_base ? 0 : 1 + (i - FIRST_MINOR) / KNOBS_IN_PART;
        free(name);
    }
}

typedef struct {
    bool attributes, leaks;
    bool ranks; // a model knows which knobs gain
} Setting;

static void rank_gaining_knobs(World *world) {
    for (int knob = FIRST_MINOR; knob < world->space.count; knob += 5)
        world->ranked[world->subject.ranked_choice_count++].choice.knob = knob;
    world->subject.ranked_choices = world->ranked;
}

// The true gain of the winner, on average over some searches.
static double gain_of(Setting setting) {
    enum { SEARCHES = 8 };
    static const Strategy strategy = {
        .name = "", .presets_first = true, .proposers = {{PROPOSER(parts), .share = 1}}};
    double sum = 0;
    for (uint64_t seed = 0; seed < SEARCHES; seed++) {
        World world = {.random = {seed}, .leaks = setting.leaks};
        add_knobs(&world.space);
        world.subject = (Subject){.self = &world,
                                  .space = &world.space,
                                  .workload_count = 1,
                                  .baseline = {.binary = 1, .runnable = world.points},
                                  .presets = presets,
                                  .preset_count = COUNT(presets),
                                  .part_count = PARTS,
                                  .build = build,
                                  .run_pair = run_pair,
                                  .run_attributed_pair = setting.attributes ? run_pair : NULL,
                                  .part_set = part_set,
                                  .is_active = is_active};
        for (int part = 0; part < PARTS; part++)
            world.subject.part_shares[part] = 1.0 / (double)PARTS;
        if (setting.ranks)
            rank_gaining_knobs(&world);
        Search search;
        Error error;
        search_init(&search, &world.subject,
                    &(SearchOptions){.strategy = &strategy,
                                     .workers = 1,
                                     .evals = EVALS,
                                     .deadline = INFINITY,
                                     .seed = seed,
                                     .quiet = true});
        assert_true(search_run(&search, &error));
        sum += 1 / true_cost(&world, &search.history.trials[search.history.incumbent].point);
        search_release(&search);
        space_release(&world.space);
    }
    return sum / (double)SEARCHES;
}

// OTHER leads from the start with 1.031, and no one change to a part can catch up with it.
TEST(attribution_to_parts_overtakes_another_base_and_beats_whole_timings) {
    double by_parts = gain_of((Setting){.attributes = true}), by_whole = gain_of((Setting){0});
    print_message("by parts %.3f, by the whole %.3f\n", by_parts, by_whole);
    assert_true(by_whole > 1.05 && by_parts > by_whole + 0.05);
}

TEST(work_that_only_moves_out_of_a_part_is_not_taken_for_a_saving) {
    double gain = gain_of((Setting){.attributes = true, .leaks = true});
    print_message("with leaks %.3f\n", gain);
    assert_true(gain > 1.11);
}

TEST(a_good_ranking_of_the_choices_gains_more_in_the_same_tries) {
    double ranked = gain_of((Setting){.ranks = true}), unranked = gain_of((Setting){0});
    print_message("ranked %.3f, unranked %.3f\n", ranked, unranked);
    assert_true(ranked > unranked + 0.04);
}

// Where each side spends its time is all that differs between them.
static const char spinner[] =

    "#define SPIN(name) void name(long n) { for (volatile long i = 0; i < n; i++); }\n"
    "SPIN(first) SPIN(second)\n"
    "int main(void) { HOT(60000000); }\n";

static char *compile_spinner(const char *folder, const char *name, const char *hot) {
    char *source = path_join(folder, "spinner.c"), *program = path_join(folder, name);
    Error error;
    Buffer printed = {0};
    assert_true(file_write(source, spinner, sizeof spinner - 1, &error));
    assert_true(process_output((char *const[]){"gcc", (char *)hot, source, "-o", program, NULL},
                               &printed, &error));
    buffer_release(&printed);
    free(source);
    return program;
}

static bool sample_both_orders(void *context, int worker, Error *error) {
    (void)worker;
    Strings parts = {0};
    strings_add_each(&parts, "first", "second", NULL);
    bool apart = true;
    for (int i = 0; apart && i < 4; i++) {
        Pair pair = {0};
        apart = sampler_pair(context, 0, &parts, &pair, error) && pair.shares[SIDE_A][0] > 0.7 &&
                pair.shares[SIDE_A][1] == 0 && pair.shares[SIDE_B][0] == 0 &&
                pair.shares[SIDE_B][1] > 0.7;
    }
    strings_release(&parts);
    if (!apart)
        return error_set(error, ERROR_MACHINE, "the sides' samples are mixed up");
    return true;
}

TEST(two_runs_on_one_core_each_get_their_own_samples) {
    if (!sampler_works()) {
        print_message("this kernel does not let us sample\n");
        skip();
    }
    Error error;
    char *top = folder_make_temporary(&error), *root = path_join(top, "project");
    assert_true(folder_make(root, &error));
    char *app = compile_spinner(root, "app", "-DHOT=first"),
         *other = compile_spinner(top, "app", "-DHOT=second");
    Workloads workloads = {.statuses = {true}, .method = METHOD_PAIRED};
    strings_add(&workloads.commands, "./app");
    Executable sides[2] = {0};
    executable_add_overlay(&sides[SIDE_A], app, app);
    executable_add_overlay(&sides[SIDE_B], app, other);
    Runner runner;
    runner_init(&runner, &workloads, root, top, 1, true);
    assert_true(runner_calibrate(&runner, &sides[SIDE_A], NULL, &error));
    PairRun pair_run = {&runner, {&sides[SIDE_A], &sides[SIDE_B]}, {METHOD_PAIRED}};
    assert_true(workers_run(1, sample_both_orders, &pair_run, &error));
    runner_release(&runner);
    executable_release(&sides[SIDE_A]);
    executable_release(&sides[SIDE_B]);
    workloads_release(&workloads);
    file_remove(top);
    free(other);
    free(app);
    free(root);
    free(top);
}

RUN_TESTS(CASE(attribution_to_parts_overtakes_another_base_and_beats_whole_timings),
          CASE(a_good_ranking_of_the_choices_gains_more_in_the_same_tries),
          CASE(work_that_only_moves_out_of_a_part_is_not_taken_for_a_saving),
          CASE(two_runs_on_one_core_each_get_their_own_samples))
