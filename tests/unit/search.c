// The search on a simulated subject: 40 knobs, of which a few matter.
#include "search/minimise.h"

#include "proposers/strategies.h"
#include "search/bandit.h"
#include "search/confirm.h"
#include "search/search.h"
#include "unit.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>

enum { KNOBS = 40, BINARIES = 256 };

// Only these reach the binary. The two COVERS each give the same gain, alone or together.
enum { BIG, SMALL, HARMFUL, COVER_A, COVER_B, IDLE, WRONG, BROKEN };

typedef struct {
    Space space;
    Subject subject;
    Random random[2];
    int bits[BINARIES]; // a runnable is the address of its own bits
    _Atomic int builds;
    int finalists;                    // measured so far
    int invalid_finalists;            // this many of the first have a fault
    Interval fresh_gain;              // of the others
    _Atomic int challenges[BINARIES]; // pairs in which it was the candidate
} World;

static const Strategy local = {.name = "local",
                               .presets_first = true,
                               .proposers = {{PROPOSER(merge), .chance = 1},
                                             {PROPOSER(blend), .chance = 0.2},
                                             {PROPOSER(neighbour), .chance = 1}}};
static const Strategy learning = {
    .name = "learning",
    .presets_first = true,
    .proposers = {{PROPOSER(surrogate), .share = 6}, {PROPOSER(sweep), .share = 1}}};
static const Strategy control = {.name = "random", .proposers = {{PROPOSER(random), .chance = 1}}};

static bool has(int bits, int knob) {
    return bits >> knob & 1;
}

static double true_gain(int bits) {
    return (has(bits, BIG) ? 1.2 : 1) * (has(bits, SMALL) ? 1.03 : 1) *
           (has(bits, HARMFUL) ? 0.8 : 1) * (has(bits, COVER_A) || has(bits, COVER_B) ? 1.1 : 1) *
           (has(bits, WRONG) ? 5 : 1);
}

static int bits_of(const Point *point) {
    int bits = 0;
    for (int knob = BIG; knob <= BROKEN; knob++)
        bits |= (point_get(point, knob) == 0) << knob;
    return bits;
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    (void)error;
    World *world = self;
    int bits = bits_of(point);
    world->builds++;
    *built = has(bits, BROKEN) ? (Built){.failed = true}
                               : (Built){.binary = (Hash)bits + 1, .runnable = &world->bits[bits]};
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)workload;
    (void)error;
    World *world = self;
    world->challenges[*(int *)runnables[SIDE_B]]++;
    for (int side = SIDE_B; side >= SIDE_A; side--) {
        int bits = *(int *)runnables[side];
        pair->costs[side] = exp(0.002 * random_normal(&world->random[worker])) / true_gain(bits);
        if (has(bits, WRONG))
            *pair = (Pair){.fault.rejection = REJECTED_OUTPUT, .faulty = (Side)side};
    }
    return true;
}

static World *new_world(void) {
    World *world = memory_new(1, sizeof *world);
    for (int i = 0; i < KNOBS; i++) {
        char *name = text_format("knob%d", i);
        Knob *knob = space_knob(&world->space, i % 2 ? "a file" : NULL, name);
        strings_add_each(&knob->values, "first", "second", NULL);
        knob->priority = 1;
        free(name);
    }
    for (int i = 0; i < BINARIES; i++)
        world->bits[i] = i;
    world->subject = (Subject){.self = world,
                               .space = &world->space,
                               .workload_count = 1,
                               .baseline = {.binary = 1, .runnable = world->bits},

                               .build = build,
                               .run_pair = run_pair};
    return world;
}

static void run(World *world, SearchOptions options, Search *search) {
    if (options.deadline == 0)
        options.deadline = INFINITY;
    search_init(search, &world->subject, &options);
    Error error;
    assert_true(search_run(search, &error));
}

static void finish(World *world, Search *search) {
    search_release(search);
    space_release(&world->space);
    free(world);
}

static double incumbent_gain(const Search *search) {
    return true_gain(bits_of(&search->history.trials[search->history.incumbent].point));
}

TEST(two_workers_find_the_best_point_and_never_a_wrong_one) {
    World *world = new_world();
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 2, .evals = 400}, &search);
    assert_near(incumbent_gain(&search), 1.2 * 1.03 * 1.1, 1e-6);
    SearchStats search_stats = history_search_stats(&search.history);
    assert_int_equal(search_stats.candidates, 400);
    assert_true(search_stats.causes[REJECTED_BUILD] > 0 &&
                search_stats.causes[REJECTED_OUTPUT] > 0);
    finish(world, &search);
}

TEST(a_binary_already_seen_is_not_run_again) {
    World *world = new_world();
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 1, .evals = 300}, &search);
    assert_true(history_search_stats(&search.history).duplicates > 100);
    for (int bits = 0; bits < BINARIES; bits++)
        assert_in_range(world->challenges[bits], 0, MOST_RACE_ROUNDS);
    finish(world, &search);
}

static void assert_described(const Space *space, const Point *from, const Point *to,
                             const char *expected) {
    char *text = point_describe_change(space, from, to);
    assert_string_equal(text, expected);
    free(text);
}

TEST(a_decision_taken_back_is_described_as_without) {
    Space space = {0};
    strings_add(&space_knob(&space, NULL, "pgo")->values, "on");
    strings_add(&space_knob(&space, "a.c", "opt")->values, "2");
    Point pgo = {.count = 1, .choices = {{0, 0}}}, level = {.count = 1, .choices = {{1, 0}}};
    assert_described(&space, &pgo, &level, "with a.c:opt=2, without pgo");
    assert_described(&space, &level, &(Point){0}, "without a.c:opt=2");
    space_release(&space);
}

TEST(a_large_change_is_described_by_the_knobs_that_matter_most) {
    Space space = {0};
    Point all = {0};
    for (int i = 0; i < 13; i++) {
        Knob *knob = space_knob(&space, NULL, (char[]){(char)('a' + i), 0});
        strings_add(&knob->values, i ? "1" : "sroa,instcombine,simplifycfg,gvn");
        knob->priority = i == 5 ? 2 : 1;
        knob->is_base = i == 12;
        point_set(&all, i, 0);
    }
    assert_described(&space, &(Point){0}, &all,
                     "with a=sroa,instcombine,simplif…, b=1, f=1, m=1, and 9 more");
    space_release(&space);
}

// A knob of the whole build takes an hour, and one of the file a second.
static double price_by_scope(void *self, const Point *from, const Point *to) {
    (void)self;
    Point change = point_change(from, to);
    for (int i = 0; i < change.count; i++)
        if (change.choices[i].knob % 2 == 0)
            return 3600;
    return 1;
}

static int expensive_trials_within(double hours) {
    static const Strategy near = {.name = "near", .proposers = {{PROPOSER(neighbour), .share = 1}}};
    World *world = new_world();
    world->subject.price = price_by_scope;
    for (int i = 0; i < KNOBS; i++)
        world->space.knobs[i].batch = i % 2;
    Search search;
    run(world,
        (SearchOptions){
            .strategy = &near, .workers = 1, .evals = 12, .deadline = clock_now() + 3600 * hours},
        &search);
    int expensive = 0;
    for (int i = 0; i < search.history.count; i++)
        expensive += search.history.trials[i].expected_seconds > 1;
    assert_int_equal(history_candidates(&search.history), 12);
    finish(world, &search);
    return expensive;
}

TEST(where_few_expensive_trials_would_fit_cheap_ones_are_preferred) {
    assert_in_range(expensive_trials_within(1000), 3, 9);
    assert_int_equal(expensive_trials_within(10), 0);
}

TEST(presets_come_first_and_the_previous_recipe_before_them) {
    World *world = new_world();
    const Point earlier = {{{SMALL, 0}}, 1}, presets[] = {{{{HARMFUL, 0}}, 1}, {{{BIG, 0}}, 1}};
    world->subject.earlier = &earlier;
    world->subject.presets = presets;
    world->subject.preset_count = 2;
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 1, .evals = 4}, &search);
    const Trial *trials = search.history.trials;
    assert_true(point_equal(&trials[1].point, &earlier) &&
                point_equal(&trials[2].point, &presets[0]) &&
                point_equal(&trials[3].point, &presets[1]));
    // The fourth joins what won in the first and the third.
    assert_near(incumbent_gain(&search), 1.2 * 1.03, 1e-6);
    finish(world, &search);
}

TEST(moves_around_the_best_beat_the_random_control) {
    double sums[2] = {0};
    for (int i = 0; i < 60; i++) {
        World *world = new_world();
        Search search;
        run(world,
            (SearchOptions){.strategy = i % 2 ? &control : &local,
                            .workers = 1,
                            .evals = 60,
                            .seed = (uint64_t)i},
            &search);
        sums[i % 2] += incumbent_gain(&search);
        finish(world, &search);
    }
    assert_true(sums[0] > 1.02 * sums[1]);
}

TEST(minimising_keeps_what_contributes_and_one_of_two_that_cover_for_each_other) {
    World *world = new_world();
    const Point padded = {{{BIG, 0}, {SMALL, 0}, {COVER_A, 0}, {COVER_B, 0}, {IDLE, 0}, {20, 1}},
                          6};
    world->subject.earlier = &padded;
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 2, .evals = 1}, &search);
    Minimised minimised;
    Error error;
    assert_true(minimise_trial(&search, search.history.incumbent, &minimised, &error));
    const Point *kept = &search.history.trials[minimised.trial].point;
    assert_int_equal(kept->count, 3);
    assert_near(true_gain(bits_of(kept)), 1.2 * 1.03 * 1.1, 1e-6);
    assert_near(minimised.contributions[0], 1.2, 0.01);
    assert_near(minimised.contributions[1], 1.03, 0.01);
    assert_near(minimised.contributions[2], 1.1, 0.01);
    assert_int_equal(history_search_stats(&search.history).candidates, 1);
    finish(world, &search);
}

TEST(a_resumed_search_has_the_same_incumbent_and_repeats_no_point) {
    Error error;
    char *folder = folder_make_temporary(&error), *path = path_join(folder, "store");
    SearchOptions options = {.strategy = &local,
                             .workers = 1,
                             .evals = 50,
                             .store = store_open(path, &error),
                             .tuning = 7};
    World *world = new_world();
    Search search;
    run(world, options, &search);
    Point incumbent = search.history.trials[search.history.incumbent].point;
    search_release(&search);

    History history;
    history_init(&history, &world->space, &world->subject.baseline);
    assert_true(history_load(&history, options.store, 8, &error) && history.count == 1);
    assert_true(history_load(&history, options.store, 7, &error));
    assert_true(incumbent.count > 0 &&
                point_equal(&history.trials[history.incumbent].point, &incumbent));
    history_release(&history);

    // Minimising an incumbent that nothing in this run has built.
    search_init(&search, &world->subject, &(SearchOptions){.workers = 1, .deadline = INFINITY});
    assert_true(history_load(&search.history, options.store, 7, &error));
    Minimised minimised;
    assert_true(minimise_trial(&search, search.history.incumbent, &minimised, &error));
    assert_near(true_gain(bits_of(&search.history.trials[minimised.trial].point)),
                true_gain(bits_of(&incumbent)), 1e-6);
    search_release(&search);

    world->builds = 0;
    run(world, options, &search);
    assert_int_equal(history_search_stats(&search.history).candidates, 100);
    // The old incumbent has to be built again, and nothing else.
    assert_in_range(world->builds, 50, 51);
    finish(world, &search);
    store_close(options.store);
    file_remove(folder);
    free(path);
    free(folder);
}

// BIG does nothing without SMALL.
static bool is_active(void *self, const Point *point, int knob) {
    (void)self;
    return knob != BIG || point_get(point, SMALL) == 0;
}

TEST(the_learning_search_finds_a_knob_behind_a_condition_and_never_tries_it_closed) {
    World *world = new_world();
    world->subject.is_active = is_active;
    Search search;
    run(world, (SearchOptions){.strategy = &learning, .workers = 1, .evals = 250, .quiet = true},
        &search);
    assert_near(incumbent_gain(&search), 1.2 * 1.03 * 1.1, 1e-6);
    int first = 0;
    while (point_get(&search.history.trials[first].point, BIG) == UNSET)
        first++;
    bool opened = false;
    for (int i = 0; i < first; i++)
        opened |= point_get(&search.history.trials[i].point, SMALL) == 0;
    assert_true(opened);
    finish(world, &search);
}

TEST(the_bandit_prefers_who_wins_and_who_is_cheap_and_starves_none) {
    const Proposer one = {PROPOSER(random), .share = 1};
    const Strategy three = {.name = "", .proposers = {one, one, one}};
    History history;
    history_init(&history, &(Space){0}, &(Built){0});
    // The first never wins; the other two always do, the last at ten times the price.
    for (int i = 0; i < 30; i++)
        *APPEND(history.trials, history.count) = (Trial){.state = TRIAL_MEASURED,
                                                         .proposer = i % 3,
                                                         .won = i % 3 > 0,
                                                         .expected_seconds = i % 3 == 2 ? 10 : 1};
    int chosen[3] = {0};
    Random random = {0};
    for (int i = 0; i < 3000; i++)
        chosen[bandit_choose(&three, &history, (const bool[MOST_PROPOSERS]){0}, &random)]++;
    assert_true(chosen[1] > 3 * chosen[2] && chosen[2] > 3 * chosen[0] && chosen[0] > 0);
    assert_int_equal(
        bandit_choose(&three, &history, (const bool[MOST_PROPOSERS]){false, true, true}, &random),
        0);
    history_release(&history);
}

static bool confirm_lopsided(void *self, const Built *finalist, Comparison *comparison,
                             Error *error) {
    (void)self;
    (void)finalist;
    (void)error;
    *comparison = (Comparison){.interval = {.gain = 1.3, .low = 1.2, .high = 1.4}};
    for (int i = 0; i < LEAST_FINAL_ROUNDS; i++) {
        sample_add(&comparison->workloads[0], log(2) + 0.001 * i);
        sample_add(&comparison->workloads[1], log(0.85) + 0.001 * i);
    }
    return true;
}

TEST(a_finalist_that_slows_one_workload_does_not_win) {
    World *world = new_world();
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 1, .evals = 60, .quiet = true},
        &search);
    int winner;
    Comparison comparison;
    assert_int_not_equal(search.history.incumbent, BASELINE);
    assert_true(confirm_incumbent(&search, confirm_lopsided, &winner, &comparison, &(Error){0}));
    assert_int_equal(winner, BASELINE);
    finish(world, &search);
}

static bool confirm_as_set(void *self, const Built *finalist, Comparison *comparison,
                           Error *error) {
    (void)finalist;
    (void)error;
    World *world = self;
    world->finalists++;
    if (world->finalists <= world->invalid_finalists)
        *comparison =
            (Comparison){.fault = {.rejection = REJECTED_CHECK, .detail = "it is invalid"}};
    else
        *comparison = (Comparison){.interval = world->fresh_gain};
    return true;
}

// Confirms after a search with four incumbents. Returns the winner's true gain.
static double confirm_after_four_incumbents(int invalid_finalists, Interval fresh_gain,
                                            int *finalists) {
    const Point presets[] = {
        {{{SMALL, 0}}, 1}, {{{COVER_A, 0}}, 1}, {{{BIG, 0}}, 1}, {{{BIG, 0}, {COVER_A, 0}}, 2}};
    const Strategy only_presets = {.name = "", .presets_first = true};
    World *world = new_world();
    world->subject.presets = presets;
    world->subject.preset_count = COUNT(presets);
    world->invalid_finalists = invalid_finalists;
    world->fresh_gain = fresh_gain;
    Search search;
    run(world, (SearchOptions){.strategy = &only_presets, .workers = 1, .quiet = true}, &search);
    int winner;
    Comparison comparison;
    assert_true(confirm_incumbent(&search, confirm_as_set, &winner, &comparison, &(Error){0}));
    double gain = true_gain(bits_of(&search.history.trials[winner].point));
    *finalists = world->finalists;
    finish(world, &search);
    return gain;
}

TEST(an_invalid_finalist_gives_way_to_the_former_incumbent_twice_at_most) {
    const Interval clear = {.gain = 1.1, .low = 1.05, .high = 1.15};
    int finalists;
    assert_near(confirm_after_four_incumbents(0, clear, &finalists), 1.2 * 1.1, 1e-9);
    assert_near(confirm_after_four_incumbents(1, clear, &finalists), 1.2, 1e-9);
    assert_near(confirm_after_four_incumbents(2, clear, &finalists), 1.1, 1e-9);
    assert_near(confirm_after_four_incumbents(3, clear, &finalists), 1, 1e-9);
    assert_int_equal(finalists, 3);
}

TEST(no_former_incumbent_is_measured_after_a_gain_that_is_not_significant) {
    const Interval unclear = {.gain = 1.02, .low = 0.99, .high = 1.05};
    int finalists;
    assert_near(confirm_after_four_incumbents(0, unclear, &finalists), 1, 1e-9);
    assert_int_equal(finalists, 1);
}

TEST(an_addition_goes_to_the_incumbent_in_its_turn_and_to_later_presets_if_it_wins) {
    World *world = new_world();
    const Point presets[] = {{.choices = {{.knob = SMALL}}, .count = 1},
                             {.choices = {{.knob = COVER_A}}, .count = 1}};
    const PresetAddition additions[] = {{.choice.knob = COVER_B, .after_presets = 6},
                                        {.choice.knob = BIG, .after_presets = 1},
                                        {.choice.knob = HARMFUL, .after_presets = 1}};
    world->subject.presets = presets;
    world->subject.preset_count = COUNT(presets);
    world->subject.additions = additions;
    world->subject.addition_count = COUNT(additions);
    Search search;
    run(world, (SearchOptions){.strategy = &local, .workers = 1, .evals = 5}, &search);
    const int expected[] = {
        1 << SMALL,
        1 << SMALL | 1 << BIG,
        1 << SMALL | 1 << BIG | 1 << HARMFUL,
        1 << COVER_A | 1 << BIG,
        1 << COVER_A | 1 << BIG | 1 << COVER_B,
    };
    for (int i = 0; i < COUNT(expected); i++)
        assert_int_equal(bits_of(&search.history.trials[i + 1].point), expected[i]);
    finish(world, &search);
}

RUN_TESTS(CASE(an_addition_goes_to_the_incumbent_in_its_turn_and_to_later_presets_if_it_wins),
          CASE(an_invalid_finalist_gives_way_to_the_former_incumbent_twice_at_most),
          CASE(no_former_incumbent_is_measured_after_a_gain_that_is_not_significant),
          CASE(a_finalist_that_slows_one_workload_does_not_win),
          CASE(the_learning_search_finds_a_knob_behind_a_condition_and_never_tries_it_closed),
          CASE(the_bandit_prefers_who_wins_and_who_is_cheap_and_starves_none),
          CASE(two_workers_find_the_best_point_and_never_a_wrong_one),
          CASE(a_binary_already_seen_is_not_run_again),
          CASE(a_decision_taken_back_is_described_as_without),
          CASE(a_large_change_is_described_by_the_knobs_that_matter_most),
          CASE(where_few_expensive_trials_would_fit_cheap_ones_are_preferred),
          CASE(presets_come_first_and_the_previous_recipe_before_them),
          CASE(moves_around_the_best_beat_the_random_control),
          CASE(minimising_keeps_what_contributes_and_one_of_two_that_cover_for_each_other),
          CASE(a_resumed_search_has_the_same_incumbent_and_repeats_no_point))
