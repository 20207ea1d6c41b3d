// Trains the model behind the decision `skim`, and scores it. CMake builds it, and bench/models
// runs it.
//
//   skim TRAIN TEST MODEL
//
// TRAIN and TEST are folders of bitcode from clang's front end at -O3. MODEL is the file to write.
#include "compile/pass_filter.h"
#include "ml/logistic.h"
#include "policy/corpus.h"
#include "policy/default_pipeline.h"
#include "util/memory.h"
#include "llvm/pass_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The examples for one pass of the pipeline: each function's features, and whether the pass changed
// it.
typedef struct {
    Buffer rows, outcomes;
} Examples;

typedef struct {
    Strings passes;
    Examples *examples;
    Logistics model;
    double counts[2][2]; // by whether a pass is run, and whether it matters
} Trainer;

static void add_example(void *context, const char *pass, const float *features, bool changed) {
    Trainer *trainer = context;
    int count = trainer->passes.count;
    if (!*pass)
        return;
    if (strings_find(&trainer->passes, pass) < 0) {
        (void)APPEND(trainer->examples, count);
        strings_add(&trainer->passes, pass);
    }
    Examples *examples = &trainer->examples[strings_find(&trainer->passes, pass)];
    buffer_append(&examples->rows, features, PASS_FILTER_FEATURES * sizeof *features);
    buffer_append(&examples->outcomes, &changed, sizeof changed);
}

static void score_example(void *context, const char *pass, const float *features, bool changed) {
    Trainer *trainer = context;
    if (!*pass)
        return;
    bool runs = logistics_chance(&trainer->model, pass, features) > 0.5;
    trainer->counts[runs][changed]++;
}

static bool run_step(Module *module, const char *step, PassFilter filter, Error *error) {
    if (text_starts(step, SKIM_STEP))
        return pass_filter_run(module, step + strlen(SKIM_STEP), filter, error);
    return module_step(module, step, error);
}

static bool watch_file(const char *path, const Strings *steps, PassFilter filter, Error *error) {
    Module *module = module_read(path, error);
    if (!module)
        return false;
    bool done = true;
    for (char *const *step = steps->items; done && *step; step++)
        done = run_step(module, *step, filter, error);
    module_free(module);
    return done;
}

static bool watch_folder(const char *folder, const Strings *steps, PassFilter filter,
                         Error *error) {
    Corpus corpus;
    bool done = corpus_read(folder, &corpus, error);
    for (int i = 0; done && i < corpus.count; i++)
        done = watch_file(corpus.corpus_programs[i].path, steps, filter, error);
    corpus_release(&corpus);
    return done;
}

static void fit(Trainer *trainer) {
    for (int i = 0; trainer->examples && i < trainer->passes.count; i++) {
        const Examples *examples = &trainer->examples[i];
        logistics_fit(&trainer->model, trainer->passes.items[i], (const float *)examples->rows.data,
                      (const bool *)examples->outcomes.data, (int)examples->outcomes.size);
    }
    printf("%d places, %zu functions\n", trainer->passes.count,
           trainer->examples ? trainer->examples->outcomes.size : 0);
}

static void print_score(const Trainer *trainer) {
    const double *skipped = trainer->counts[false], *run = trainer->counts[true];
    double all = skipped[false] + skipped[true] + run[false] + run[true];
    double matter = skipped[true] + run[true];
    printf(
        "Of %.0f runs of a pass on unseen functions %.1f%% matter. The model is right on %.1f%%, "
        "skips %.1f%%, and misses %.1f%% of those that matter.\n",
        all, 100 * matter / all, 100 * (skipped[false] + run[true]) / all,
        100 * (skipped[false] + skipped[true]) / all, 100 * skipped[true] / matter);
}

static bool train_and_score(const char *train, const char *test, const char *model,
                            const Strings *steps, Error *error) {
    static Trainer trainer = {.model.inputs = PASS_FILTER_FEATURES};
    if (!watch_folder(train, steps, (PassFilter){.learn = add_example, .context = &trainer}, error))
        return false;
    fit(&trainer);
    if (!logistics_save(&trainer.model, model, error))
        return false;
    if (!watch_folder(test, steps, (PassFilter){.learn = score_example, .context = &trainer},
                      error))
        return false;
    print_score(&trainer);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: skim TRAIN TEST MODEL\n", stderr);
        return 1;
    }
    DefaultPipeline defaults = {0};
    Strings steps = {0};
    Error error;
    bool done = default_pipeline_query(&defaults, '3', &error);
    if (done) {
        strings_add(&steps, defaults.early);
        strings_add_all(&steps, &defaults.thresholds);
        pass_filter_add_all(&defaults.pipeline, &steps);
        done = train_and_score(argv[1], argv[2], argv[3], &steps, &error);
    }
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    strings_release(&steps);
    default_pipeline_release(&defaults);
    return !done;
}
