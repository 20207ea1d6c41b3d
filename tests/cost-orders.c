// Prints the cost of each order in the environment, and then that of the baseline.
//
//   cost-orders COST FOLDER ORDER...     for the first program in the folder
#include "policy/environment.h"

#include <stdio.h>

static bool print_cost(Environment *environment, const char *order, Error *error) {
    if (!environment_follow(environment, order, error))
        return false;
    double cost;
    if (!environment_cost(environment, PURPOSE_SEARCH, &cost, error))
        return false;
    printf("%.0f\n", cost);
    return true;
}

// `orders` ends with NULL.
static bool print_costs(WorkerPool *pool, Corpus *corpus, char **orders, Error *error) {
    CorpusProgram *program = corpus->corpus_programs;
    if (!corpus_program_prepare(program, pool->pool_workers, error))
        return false;
    if (program->unusable)
        return corpus_refuse(corpus, error);
    Environment environment = {.pool_worker = pool->pool_workers, .corpus_program = program};
    bool done = true;
    for (int i = 0; done && orders[i]; i++)
        done = print_cost(&environment, orders[i], error);
    if (done)
        printf("%.0f\n", program->baseline);
    environment_release(&environment);
    return done;
}

int main(int argc, char **argv) {
    if (argc < 3 || text_index(argv[1], cost_names) < 0)
        return 2;
    PoolOptions options = {.cost = (Cost)text_index(argv[1], cost_names), .workers = 1};
    Error error;
    Corpus corpus;
    WorkerPool pool = {0};
    bool done = corpus_read(argv[2], &corpus, &error);
    if (done)
        done = worker_pool_open(&pool, options, &error);
    if (done)
        done = print_costs(&pool, &corpus, argv + 3, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    worker_pool_close(&pool);
    corpus_release(&corpus);
    return !done;
}
