#include "report/features.h"

#include "cli/output.h"
#include "cli/parse.h"
#include "cli/train_options.h"
#include "policy/bitcode.h"
#include "policy/policy.h"
#include "util/cancel.h"

#include <stdlib.h>

static bool find_vocabulary(const Settings *settings, Vocabulary *vocabulary, Error *error) {
    const char *file = settings_get(settings, "vocabulary"),
               *named = settings_get(settings, "model");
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

static bool run(Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    Inspection inspection = {.flags = settings_get(settings, "flags"),
                             .passes = settings_get(settings, "passes")};
    Display display = {.parts = (1U << PART_COUNT) - 1,
                       .normalised = settings_is_on(settings, "normalise")};
    FeatureRows portions = {0};
    Buffer table = {0};
    int granularity = GRANULARITY_MODULE;
    cancel_catch_signals();
    bool done = train_options_word(invocation, "file that ends in " SOURCE_KINDS,
                                   "honecc features main.c", &inspection.path, error) &&
                parse_one(settings, "of", granularity_names, &granularity, error) &&
                parse_some(settings, "observation", part_names, &display.parts, error) &&
                output_check(settings, "csv", error) &&
                (!(display.parts & (1U << PART_SYMBOLIC | 1U << PART_FLOW)) ||
                 find_vocabulary(settings, &display.vocabulary, error));
    inspection.granularity = (Granularity)granularity;
    done = done && inspect_file(&inspection, &portions, error);
    if (done && settings_get(settings, "csv"))
        report_features_csv(&portions, &display, &table);
    if (done && (!settings_get(settings, "csv") || settings_is_on(settings, "json")))
        report_features_json(&inspection, &portions, &display, &invocation->output);
    done = done && output_table(invocation, &table, error);
    buffer_release(&table);
    feature_rows_release(&portions);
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
