#include "report/features.h"

#include "cli/output.h"
#include "cli/parse.h"
#include "cli/train_options.h"
#include "policy/bitcode.h"
#include "policy/policy.h"
#include "util/cancel.h"

#include <stdlib.h>

static bool find_vocabulary(const Settings *settings, Vocabulary *vocabulary, Error *error) {
    const char *file = settings_get(settings, "vocabulary");
    const char *named = settings_get(settings, "model");
    if (file && named)
        return error_set(error, ERROR_USAGE,
                         "--vocabulary and --model each give a vocabulary; keep one");
    if (file)
        return vocabulary_read(file, vocabulary, error);
    char *path = policy_path(named, COST_TIME);
    Policy policy;
    bool loaded = policy_load(path, &policy, error);
    *vocabulary = policy.observer.vocabulary;
    policy.observer.vocabulary = (Vocabulary){0};
    policy_release(&policy);
    free(path);
    return loaded;
}

static bool read_options(const Invocation *invocation, Inspection *inspection, Display *display,
                         Error *error) {
    const Settings *settings = &invocation->settings;
    if (!train_options_word(invocation, "file that ends in " SOURCE_KINDS, "honecc features main.c",
                            &inspection->path, error))
        return false;
    int granularity = GRANULARITY_MODULE;
    if (!parse_one(settings, "of", granularity_names, &granularity, error))
        return false;
    inspection->granularity = (Granularity)granularity;
    if (!parse_some(settings, "observation", part_names, &display->parts, error))
        return false;
    if (!output_check(settings, "csv", error))
        return false;
    bool shows_ir2vec = display->parts & (1U << PART_SYMBOLIC | 1U << PART_FLOW);
    if (shows_ir2vec)
        return find_vocabulary(settings, &display->vocabulary, error);
    return true;
}

static bool report(Invocation *invocation, const Inspection *inspection, const FeatureRows *rows,
                   const Display *display, Error *error) {
    bool wants_csv = settings_get(&invocation->settings, "csv") != NULL;
    Buffer table = {0};
    if (wants_csv)
        report_features_csv(rows, display, &table);
    if (!wants_csv || settings_is_on(&invocation->settings, "json"))
        report_features_json(inspection, rows, display, &invocation->output);
    bool written = output_table(invocation, &table, error);
    buffer_release(&table);
    return written;
}

static bool run(Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    Inspection inspection = {.flags = settings_get(settings, "flags"),
                             .passes = settings_get(settings, "passes")};
    Display display = {.parts = (1U << PART_COUNT) - 1,
                       .normalised = settings_is_on(settings, "normalise")};
    FeatureRows rows = {0};
    cancel_catch_signals();
    bool done = read_options(invocation, &inspection, &display, error);
    if (done)
        done = inspect_file(&inspection, &rows, error);
    if (done)
        done = report(invocation, &inspection, &rows, &display, error);
    feature_rows_release(&rows);
    free(display.vocabulary.vectors);
    return done;
}

const Subcommand features_command = {
    .name = "features",
    .summary = "print the vectors that the models see",
    .usage = "  honecc features FILE [OPTIONS]\n",
    .examples = "FILE ends in " SOURCE_KINDS ". Without --passes, no pass has touched it.\n\n"
                "Examples:\n"
                "  honecc features main.c --flags '-Iinclude'\n"
                "  honecc features main.ll --of loop --passes 'default<O3>' --observation "
                "autophase --csv -\n",
    .scope = FOR_FEATURES,
    .takes_words = true,
    .run = run,
};
