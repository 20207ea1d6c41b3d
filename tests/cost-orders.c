// Prints what the environment takes each order to cost, and then what it takes the baseline to.
//
//   cost-orders COST FOLDER ORDER...     for the first program in the folder
#include "policy/environment.h"

#include <stdio.h>

static bool print_cost(Environment *environment, const char *order, Error *error) {
    Strings steps = {0};
    strings_split(&steps, order, " ");
    double cost;
    bool done = environment_begin(environment, error);
    for (int i = 0; done && i < steps.count; i++)
        done = environment_step(environment, steps.items[i], error);
    strings_release(&steps);
    return done && environment_cost(environment, PURPOSE_STEER, &cost, error) &&
           printf("%.0f\n", cost) > 0;
}

int main(int argc, char **argv) {
    if (argc < 3 || text_index(argv[1], cost_names) < 0)
        return 2;
    Error error;
    Corpus corpus;
    WorkerPool pool = {0};
    bool done =
        corpus_read(argv[2], &corpus, &error) &&
        worker_pool_open(&pool, (PoolOptions){(Cost)text_index(argv[1], cost_names), .workers = 1},
                         &error) &&
        corpus_program_prepare(corpus.corpus_programs, pool.benches, &error) &&
        (!corpus.corpus_programs->unusable || corpus_refuse(&corpus, &error));
    Environment environment = {pool.benches, corpus.corpus_programs};
    for (int i = 3; done && i < argc; i++)
        done = print_cost(&environment, argv[i], &error);
    if (done)
        printf("%.0f\n", corpus.corpus_programs->baseline);
    else
        fprintf(stderr, "%s\n", error.message);
    environment_release(&environment);
    worker_pool_close(&pool);
    corpus_release(&corpus);
    return !done;
}
