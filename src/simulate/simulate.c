#include "simulate/simulate.h"

#include "search/search.h"
#include "simulate/cluster.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// A table has no presets, so the search starts with a few random rows.
enum { INITIAL_ROWS = 8 };

typedef struct {
    const Table *table;
    double noise;
    Random random;
    const int *baseline; // its cells
    Space space;
    int pairs;
    double time;
} Repeat;

// A knob's values are the table's without the baseline's.
static int value_of(int cell, int baseline) {
    return cell == baseline ? UNSET : cell - (cell > baseline);
}

static int row_of(const Repeat *repeat, const Point *point) {
    int cells[MOST_CHOICES];
    for (int knob = 0; knob < repeat->space.count; knob++)
        cells[knob] = repeat->baseline[knob];
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++)
        cells[choice->knob] = choice->value + (choice->value >= repeat->baseline[choice->knob]);
    return table_find(repeat->table, cells);
}

static Point draw(void *self, Random *random) {
    const Repeat *repeat = self;
    const int *cells = table_row(repeat->table, random_below(random, repeat->table->row_count));
    Point point = {0};
    for (int knob = 0; knob < repeat->space.count; knob++)
        point_set(&point, knob, value_of(cells[knob], repeat->baseline[knob]));
    return point;
}

static bool has_row(void *self, Point *point) {
    return row_of(self, point) >= 0;
}

static Built built_of(const Table *table, int row) {
    if (table->times[row] == 0)
        return (Built){.failed = true};
    return (Built){.binary = (Hash)row + 1, .runnable = &table->times[row]};
}

static bool build(void *self, const Point *point, Built *built, Error *error) {
    (void)error;
    *built = built_of(((Repeat *)self)->table, row_of(self, point));
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker;
    (void)workload;
    (void)error;
    Repeat *repeat = self;
    repeat->pairs++;
    for (int side = SIDE_A; side <= SIDE_B; side++)
        pair->costs[side] = *(double *)runnables[side] / repeat->table->best_time *
                            exp(repeat->noise * random_normal(&repeat->random));
    return true;
}

static void make_space(Repeat *repeat) {
    const Table *table = repeat->table;
    for (int i = 0; i < table->names.count; i++) {
        Knob *knob = space_knob(&repeat->space, NULL, table->names.items[i]);
        for (int cell = 0; cell < table->values[i].count; cell++)
            if (cell != repeat->baseline[i])
                strings_add(&knob->values, table->values[i].items[cell]);
        knob->usual = table->values[i].items[repeat->baseline[i]];
        knob->priority = knob->values.count ? 1 : 0;
        knob->group = i;
        knob->is_base = true;
    }
}

// Draws rows until one works, and returns it; or -1 if the tries run out first.
static int find_baseline(Repeat *repeat, int evals, int *tries) {
    const Table *table = repeat->table;
    bool *tried = memory_new((size_t)table->row_count, sizeof *tried);
    int found = -1;
    while (found < 0 && *tries < evals) {
        int row = random_below(&repeat->random, table->row_count);
        if (!tried[row])
            (*tries)++;
        tried[row] = true;
        if (table->times[row] > 0)
            found = row;
    }
    free(tried);
    return found;
}

static bool search_from(Repeat *repeat, const Simulation *simulation, int *row, int *tries,
                        Error *error) {
    repeat->baseline = table_row(repeat->table, *row);
    make_space(repeat);
    Point initial[INITIAL_ROWS];
    for (int i = 0; i < INITIAL_ROWS; i++)
        initial[i] = draw(repeat, &repeat->random);
    Subject subject = {.self = repeat,
                       .space = &repeat->space,
                       .workload_count = 1,
                       .baseline = built_of(repeat->table, *row),
                       .presets = initial,
                       .preset_count = INITIAL_ROWS,
                       .build = build,
                       .run_pair = run_pair,
                       .settle = has_row,
                       .draw = draw};
    SimCluster sim_cluster = {0};
    Executor executor = {0};
    if (simulation->workers)
        executor = sim_cluster_init(&sim_cluster, &subject, simulation->workers, simulation->time,
                                    &repeat->random);
    Search search;
    search_init(&search, &subject,
                &(SearchOptions){.strategy = &simulation->strategy,
                                 .workers = 1,
                                 .evals = simulation->evals - *tries,
                                 .deadline = INFINITY,
                                 .seed = random_bits(&repeat->random),
                                 .quiet = true,
                                 .executor = simulation->workers ? &executor : NULL});
    bool done = search_run(&search, error);
    *row = row_of(repeat, &search.history.trials[search.history.incumbent].point);
    *tries += search.proposed;
    repeat->time = sim_cluster.now;
    sim_cluster_release(&sim_cluster);
    search_release(&search);
    space_release(&repeat->space);
    return done;
}

bool simulate_search(const Table *table, const Simulation *simulation, Score *score, Error *error) {
    *score = (Score){.worst = 1};
    for (int i = 0; i < simulation->repeats; i++) {
        Repeat repeat = {.table = table,
                         .noise = simulation->noise,
                         .random.state = hash_number(simulation->seed, (uint64_t)i)};
        int tries = 0, row = find_baseline(&repeat, simulation->evals, &tries);
        if (tries < simulation->evals && !search_from(&repeat, simulation, &row, &tries, error))
            return false;
        double fraction = row < 0 ? 0 : table->best_time / table->times[row];
        sample_add(&score->fractions, fraction);
        score->worst = fmin(score->worst, fraction);
        score->tries += (double)tries / simulation->repeats;
        score->time += repeat.time / simulation->repeats;
        score->pairs += (double)repeat.pairs / simulation->repeats;
    }
    return true;
}
