// Trains the model behind the decision `skim`, and scores it. CMake builds it, and bench/models
// runs it.
//
//   skim TRAIN TEST MODEL    two folders of bitcode from clang's front end at -O3, and the file to
//   write
#include "compile/pass_filter.h"
#include "ml/logistic.h"
#include "policy/corpus.h"
#include "policy/default_pipeline.h"
#include "util/memory.h"
#include "llvm/pass_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What one place has done to each function.
typedef struct {
    Buffer rows, outcomes;
} Seen;

typedef struct {
    Strings places;
    Seen *seen;
    Logistics model;
    double counts[2][2]; // by whether a pass is run, and whether it matters
} Study;

static void note(void *context, const char *place, const float *features, bool changed) {
    Study *study = context;
    int count = study->places.count;
    if (!*place)
        return;
    if (strings_find(&study->places, place) < 0) {
        (void)APPEND(study->seen, count);
        strings_add(&study->places, place);
    }
    Seen *seen = &study->seen[strings_find(&study->places, place)];
    buffer_append(&seen->rows, features, SKIM_FEATURES * sizeof *features);
    buffer_append(&seen->outcomes, &changed, sizeof changed);
}

static void score(void *context, const char *place, const float *features, bool changed) {
    Study *study = context;
    study->counts[logistics_chance(&study->model, place, features) > 0.5][changed] +=
        *place != '\0';
}

static bool watch_file(const char *path, const Strings *steps, PassFilter pass_filter,
                       Error *error) {
    Module *module = module_read(path, error);
    bool done = module != NULL;
    for (char *const *step = steps->items; done && *step; step++)
        done = text_starts(*step, SKIM_STEP)
                   ? pass_filter_run(module, *step + strlen(SKIM_STEP), pass_filter, error)
                   : module_step(module, *step, error);
    module_free(module);
    return done;
}

static bool watch_folder(const char *folder, const Strings *steps, PassFilter pass_filter,
                         Error *error) {
    Corpus corpus;
    bool done = corpus_read(folder, &corpus, error);
    for (int i = 0; done && i < corpus.count; i++)
        done = watch_file(corpus.corpus_programs[i].path, steps, pass_filter, error);
    corpus_release(&corpus);
    return done;
}

static void fit(Study *study) {
    for (int i = 0; study->seen && i < study->places.count; i++) {
        const Seen *seen = &study->seen[i];
        logistics_fit(&study->model, study->places.items[i], (const float *)seen->rows.data,
                      (const bool *)seen->outcomes.data, (int)seen->outcomes.size);
    }
    printf("%d places, %zu functions\n", study->places.count,
           study->seen ? study->seen->outcomes.size : 0);
}

static void print_score(const Study *study) {
    const double *skipped = study->counts[false], *run = study->counts[true];
    double all = skipped[false] + skipped[true] + run[false] + run[true],
           matter = skipped[true] + run[true];
    printf(
        "Of %.0f runs of a pass on unseen functions %.1f%% matter. The model is right on %.1f%%, "
        "skips %.1f%%, and misses %.1f%% of those that matter.\n",
        all, 100 * matter / all, 100 * (skipped[false] + run[true]) / all,
        100 * (skipped[false] + skipped[true]) / all, 100 * skipped[true] / matter);
}

int main(int argc, char **argv) {
    static Study study = {.model.inputs = SKIM_FEATURES};
    DefaultPipeline stock = {0};
    Strings steps = {0};
    Error error;
    bool done = (argc == 4 || error_set(&error, ERROR_USAGE, "usage: skim TRAIN TEST MODEL")) &&
                default_pipeline_ask(&stock, '3', &error);
    if (done) {
        strings_add(&steps, stock.early);
        strings_add_all(&steps, &stock.thresholds);
        pass_filter_add_all(&stock.pipeline, &steps);
        done =
            watch_folder(argv[1], &steps, (PassFilter){.learn = note, .context = &study}, &error);
    }
    if (done) {
        fit(&study);
        done =
            logistics_save(&study.model, argv[3], &error) &&
            watch_folder(argv[2], &steps, (PassFilter){.learn = score, .context = &study}, &error);
    }
    if (done)
        print_score(&study);
    else
        fprintf(stderr, "%s\n", error.message);
    strings_release(&steps);
    default_pipeline_release(&stock);
    return !done;
}
