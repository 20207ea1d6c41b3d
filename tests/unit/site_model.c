// The model of sites, on made-up records whose truth is known, and the reasons for decisions.
#include "experience/site_model.h"
#include "tune/reasons.h"
#include "unit.h"
#include "util/memory.h"
#include "util/random.h"

#include <stdlib.h>

enum { UNVECTORISE, PREFETCH, ALIGN, DISTRIBUTE, DECISIONS };
static const char *const decisions[DECISIONS] = {"loop.width=1", "loop.prefetch=256",
                                                 "loop.align=64", "loop.distribute=on"};

static SiteFeatures loop_with(float trips, float misses) {
    return (SiteFeatures){
        .values = {[FEATURE_TRIPS] = trips, [FEATURE_LARGE_CACHE_MISSES] = misses}};
}

// A short loop gains without vectors, and one that misses the cache gains by prefetching. Otherwise
// both decisions lose. Alignment gains a little anywhere, and distribution changes no code.
static double true_gain(int decision, const SiteFeatures *features) {
    if (decision == UNVECTORISE)
        return features->values[FEATURE_TRIPS] < 8 ? 0.1 : -0.2;
    if (decision == PREFETCH)
        return features->values[FEATURE_LARGE_CACHE_MISSES] > 0.3 ? 0.1 : -0.03;
    return decision == ALIGN ? 0.02 : 0;
}

static void add_programs(SiteRecords *records, int count, Random *random) {
    for (int program = 0; program < count; program++) {
        SiteRecord *record = APPEND(records->items, records->count);
        for (Hash key = 1; key <= 8; key++) {
            SiteFeatures features =
                loop_with((float)exp(7 * random_unit(random)), (float)pow(random_unit(random), 4));
            for (int i = 0; i < DECISIONS; i++) {
                double error = i == DISTRIBUTE ? 0 : 0.01;
                SiteEffect effect = {.decision = (char *)decisions[i],
                                     .gain =
                                         true_gain(i, &features) + error * random_normal(random),
                                     .error = error};
                site_record_add(record, key, &features, effect);
            }
        }
    }
}

static int first_choice(const SiteModel *model, SiteFeatures features) {
    SiteQuestion questions[DECISIONS];
    float upsides[DECISIONS];
    for (int i = 0; i < DECISIONS; i++)
        questions[i] = (SiteQuestion){.features = &features, .decision = decisions[i]};
    assert_true(site_model_predict(model, questions, DECISIONS, upsides, &(Error){0}));
    int best = 0;
    for (int i = 1; i < DECISIONS; i++)
        best = upsides[i] > upsides[best] ? i : best;
    return best;
}

TEST(the_first_choice_follows_what_a_loop_does) {
    SiteRecords records = {0};
    SiteModel model = {0};
    add_programs(&records, 40, &(Random){1});
    assert_true(site_model_train(&model, &records, &(Error){0}));
    assert_int_equal(first_choice(&model, loop_with(3, 0.01F)), UNVECTORISE);
    assert_int_equal(first_choice(&model, loop_with(500, 0.8F)), PREFETCH);
    assert_int_equal(first_choice(&model, loop_with(500, 0.01F)), ALIGN);
    site_model_release(&model);
    site_records_release(&records);
}

TEST(a_few_effects_train_no_model) {
    SiteRecords records = {0};
    SiteModel model = {0};
    add_programs(&records, 2, &(Random){1});
    assert_true(site_model_train(&model, &records, &(Error){0}));
    assert_false(site_model_is_trained(&model));
    site_model_release(&model);
    site_records_release(&records);
}

TEST(a_gain_that_every_decision_has_is_credited_to_none) {
    SiteRecords records = {0};
    SiteRecord *record = APPEND(records.items, records.count);
    for (Hash key = 1; key <= 200; key++)
        site_record_add(record, key, &(SiteFeatures){0},
                        (SiteEffect){.decision = "loop.unroll=2", .gain = 0.08, .error = 0.003});
    SiteModel model = {0};
    assert_true(site_model_train(&model, &records, &(Error){0}));
    assert_true(site_model_mean_upside(&model, "loop.unroll=2") < 0.001);
    site_model_release(&model);
    site_records_release(&records);
}

TEST(the_more_precise_of_two_measurements_stays) {
    SiteRecord record = {0};
    const double errors[] = {0.02, 0.01, 0.03};
    for (int i = 0; i < COUNT(errors); i++)
        site_record_add(&record, 1, &(SiteFeatures){0},
                        (SiteEffect){.decision = "size=on", .gain = i, .error = errors[i]});
    assert_int_equal(site_record_effect_count(&record), 1);
    assert_near(site_record_find(&record, 1, "size=on")->gain, 1, 0);
    site_record_release(&record);
}

TEST(a_reason_is_given_only_where_the_behaviour_supports_it) {
    SiteFeatures short_loop = loop_with(3.2F, 0), long_loop = loop_with(4000, 0);
    char *reason = reason_for("loop.width=1", &short_loop);
    assert_string_equal(reason, "this loop runs 3 times on average, so it is not vectorised");
    free(reason);
    assert_null(reason_for("loop.width=1", &long_loop));
    assert_null(reason_for("loop.width=16", &short_loop));
    assert_null(reason_for("loop.prefetch=256", &long_loop));
}

RUN_TESTS(CASE(the_first_choice_follows_what_a_loop_does), CASE(a_few_effects_train_no_model),
          CASE(a_gain_that_every_decision_has_is_credited_to_none),
          CASE(the_more_precise_of_two_measurements_stays),
          CASE(a_reason_is_given_only_where_the_behaviour_supports_it))
