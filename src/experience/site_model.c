#include "experience/site_model.h"

#include "recipe/knobs.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_EFFECTS = 100, LEAST_EFFECTS_FOR_BIAS = 5 };

// A measured gain is drawn towards 0 as if true gains had this deviation. A larger gain than
// `greatest_gain` counts as that much, so that one site cannot decide for all.
static const double prior_deviation = 0.02, greatest_gain = 0.15;

// A decision's mean starts from its knob's, and that from the mean of all, as if from so many
// effects.
static const double prior_effects = 12;

// The trees work in percent.
static const float tree_unit = 0.01F;
static const TreeSettings tree_settings = {
    .trees = 60, .depth = 4, .learning_rate = 0.1, .least_leaf = 8};

// The trees get the site's features, the decision's value and stage, and a column for each
// group of knobs and for each knob.
enum { COLUMN_VALUE = SITE_FEATURE_COUNT, COLUMN_STAGE, COLUMN_GROUPS };
enum { COLUMN_KNOBS = COLUMN_GROUPS + GROUP_COUNT };

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double site_model_bias(const SiteRecord *record) {
    double *gains = NULL;
    int count = 0;
    for (const MeasuredSite *site = record->sites; site < record->sites + record->site_count;
         site++)
        for (int i = 0; i < site->effect_count; i++)
            if (site->effects[i].error > 0)
                *APPEND(gains, count) = site->effects[i].gain;
    double median = 0;
    if (count >= LEAST_EFFECTS_FOR_BIAS) {
        qsort(gains, (size_t)count, sizeof *gains, ascending);
        median = gains[count / 2];
    }
    free(gains);
    return fmax(0, median);
}

static double upside_of(const SiteEffect *effect, double bias) {
    double trust = pow(prior_deviation, 2) / (pow(prior_deviation, 2) + pow(effect->error, 2));
    return fmin(greatest_gain, fmax(0, trust * (effect->gain - bias - effect->error / 2)));
}

static char *knob_of(const char *decision) {
    return text_slice(decision, strcspn(decision, "="));
}

static int find_name(const SiteModel *model, const char *name) {
    return index_get(&model->by_name, hash_text(0, name));
}

// Returns the name's index.
static int add_upside(SiteModel *model, const char *name, double upside) {
    int index = find_name(model, name);
    if (index < 0) {
        index = model->names.count;
        int count = index;
        (void)APPEND(model->sums, count);
        count = index;
        (void)APPEND(model->columns, count);
        strings_add(&model->names, name);
        index_put(&model->by_name, hash_text(0, name), index);
    }
    model->sums[index].upside += upside;
    model->sums[index].count++;
    return index;
}

static const KnobSpec *spec_of(const char *knob) {
    if (text_starts(knob, "loop."))
        return knob_in(&loop_knobs, knob + strlen("loop."));
    return knob_spec_named(knob);
}

// Effects of a knob that this honecc does not know are passed over.
static bool add_effect(SiteModel *model, const char *decision, double upside) {
    char *knob = knob_of(decision);
    bool is_known = spec_of(knob) != NULL;
    if (is_known) {
        add_upside(model, decision, upside);
        int index = add_upside(model, knob, upside);
        if (!model->columns[index])
            model->columns[index] = COLUMN_KNOBS + model->columns_of_knobs++;
        model->all.upside += upside;
        model->all.count++;
    }
    free(knob);
    return is_known;
}

static double shrunk_mean(const SiteModel *model, const char *name, double prior) {
    int index = find_name(model, name);
    UpsideSum sum = index < 0 ? (UpsideSum){0} : model->sums[index];
    return (sum.upside + prior_effects * prior) / (sum.count + prior_effects);
}

double site_model_mean_upside(const SiteModel *model, const char *decision) {
    char *knob = knob_of(decision);
    double of_knob = shrunk_mean(model, knob, fmax(1e-4, model->all.upside / model->all.count));
    free(knob);
    return shrunk_mean(model, decision, of_knob);
}

// Returns the row's estimate.
static float describe(const SiteModel *model, SiteQuestion question, float *row, int columns) {
    char *knob = knob_of(question.decision);
    const KnobSpec *spec = spec_of(knob);
    int index = find_name(model, knob);
    for (int i = 0; i < columns; i++)
        row[i] = i < SITE_FEATURE_COUNT ? question.features->values[i] : NAN;
    row[COLUMN_VALUE] = fminf(1e6F, fabsf(strtof(question.decision + strlen(knob) + 1, NULL)));
    if (spec) {
        row[COLUMN_STAGE] = (float)spec->stage;
        row[COLUMN_GROUPS + spec->group] = 1;
    }
    if (index >= 0)
        row[model->columns[index]] = 1;
    free(knob);
    return (float)site_model_mean_upside(model, question.decision) / tree_unit;
}

// The caller frees the two arrays.
static TreeInputs describe_all(const SiteModel *model, const SiteQuestion *questions, int count) {
    int columns = COLUMN_KNOBS + model->columns_of_knobs;
    float *features = memory_new((size_t)count * (size_t)columns, sizeof *features);
    float *estimates = memory_new((size_t)count, sizeof *estimates);
    for (int i = 0; i < count; i++)
        estimates[i] =
            describe(model, questions[i], features + (size_t)i * (size_t)columns, columns);
    return (TreeInputs){
        .features = features, .estimates = estimates, .rows = count, .columns = columns};
}

static void inputs_release(TreeInputs inputs) {
    free((void *)inputs.features);
    free((void *)inputs.estimates);
}

typedef struct {
    SiteQuestion *questions;
    float *outcomes;
    int count;
} Examples;

static void add_record(SiteModel *model, const SiteRecord *record, Examples *examples) {
    double bias = site_model_bias(record);
    for (const MeasuredSite *site = record->sites; site < record->sites + record->site_count;
         site++)
        for (const SiteEffect *effect = site->effects; effect < site->effects + site->effect_count;
             effect++) {
            double upside = upside_of(effect, bias);
            if (!add_effect(model, effect->decision, upside))
                continue;
            int count = examples->count;
            *APPEND(examples->outcomes, count) = (float)upside / tree_unit;
            *APPEND(examples->questions, examples->count) =
                (SiteQuestion){.features = &site->features, .decision = effect->decision};
        }
}

bool site_model_train(SiteModel *model, const SiteRecords *records, Error *error) {
    Examples examples = {0};
    for (int i = 0; i < records->count; i++)
        add_record(model, &records->items[i], &examples);
    bool done = true;
    if (examples.count >= LEAST_EFFECTS) {
        TreeInputs inputs = describe_all(model, examples.questions, examples.count);
        done = boosted_trees_train(&model->trees, inputs, examples.outcomes, tree_settings, error);
        inputs_release(inputs);
    }
    free(examples.questions);
    free(examples.outcomes);
    return done;
}

bool site_model_is_trained(const SiteModel *model) {
    return model->trees.booster != NULL;
}

bool site_model_predict(const SiteModel *model, const SiteQuestion *questions, int count,
                        float *upsides, Error *error) {
    if (!count)
        return true;
    TreeInputs inputs = describe_all(model, questions, count);
    bool done = boosted_trees_predict(&model->trees, inputs, upsides, error);
    for (int i = 0; i < count; i++)
        upsides[i] *= tree_unit;
    inputs_release(inputs);
    return done;
}

void site_model_release(SiteModel *model) {
    boosted_trees_release(&model->trees);
    strings_release(&model->names);
    index_release(&model->by_name);
    free(model->sums);
    free(model->columns);
    *model = (SiteModel){0};
}
