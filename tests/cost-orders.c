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
    Lab lab = {0};
    bool done =
        corpus_read(argv[2], &corpus, &error) &&
        lab_open(&lab, (Setup){(Cost)text_index(argv[1], cost_names), .workers = 1}, &error) &&
        specimen_prepare(corpus.specimens, lab.benches, &error) &&
        (!corpus.specimens->unusable || corpus_refuse(&corpus, &error));
    Environment environment = {lab.benches, corpus.specimens};
    for (int i = 3; done && i < argc; i++)
        done = print_cost(&environment, argv[i], &error);
    if (done)
        printf("%.0f\n", corpus.specimens->baseline);
    else
        fprintf(stderr, "%s\n", error.message);
    environment_release(&environment);
    lab_close(&lab);
    corpus_release(&corpus);
    return !done;
}
