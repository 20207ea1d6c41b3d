#include "tune/site_ranking.h"

#include "experience/database.h"
#include "experience/site_model.h"
#include "search/attribution.h"
#include "tune/site_choices.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

static int by_saving(const void *one, const void *other) {
    const RankedChoice *a = one, *b = other;
    if (a->saving != b->saving)
        return a->saving < b->saving ? 1 : -1;
    return a->choice.knob != b->choice.knob ? a->choice.knob - b->choice.knob
                                            : a->choice.value - b->choice.value;
}

static void list_choices(BuildSpace *build_space) {
    const Space *space = &build_space->space;
    for (int knob = 0; knob < space->count; knob++) {
        if (space->knobs[knob].priority <= 0 || !site_choices_site(build_space, knob))
            continue;
        for (int value = 0; value < space->knobs[knob].values.count; value++)
            APPEND(build_space->ranked_choices, build_space->ranked_choice_count)->choice =
                (Choice){.knob = knob, .value = value};
    }
}

static bool rank_choices(BuildSpace *build_space, const SiteModel *model, Error *error) {
    RankedChoice *choices = build_space->ranked_choices;
    int count = build_space->ranked_choice_count;
    SiteQuestion *questions = memory_new((size_t)count, sizeof *questions);
    float *upsides = memory_new((size_t)count, sizeof *upsides);
    Strings decisions = {0};
    for (int i = 0; i < count; i++) {
        strings_adopt(&decisions, site_choices_decision(build_space, choices[i].choice));
        questions[i].decision = decisions.items[i];
        questions[i].features = &site_choices_site(build_space, choices[i].choice.knob)->features;
    }
    bool done = site_model_predict(model, questions, count, upsides, error);
    for (int i = 0; i < count; i++)
        choices[i].saving = upsides[i] * questions[i].features->values[FEATURE_TIME_SHARE];
    if (count)
        qsort(choices, (size_t)count, sizeof *choices, by_saving);
    strings_release(&decisions);
    free(upsides);
    free(questions);
    return done;
}

void site_ranking_add(BuildSpace *build_space) {
    if (!build_space->analyses->site_profile.count ||
        build_space->builder->baseline->request->is_survey)
        return;
    SiteRecords records = {0};
    SiteModel model = {0};
    Error error;
    bool done = experience_load_sites(&records, &error);
    if (done)
        done = site_model_train(&model, &records, &error);
    if (done && site_model_is_trained(&model)) {
        list_choices(build_space);
        done = rank_choices(build_space, &model, &error);
    }
    if (done && build_space->ranked_choice_count)
        progress_note("experience: ranked %d decisions on hot functions and loops, by %d measured "
                      "effects",
                      build_space->ranked_choice_count, model.all.count);
    if (!done) {
        build_space->ranked_choice_count = 0;
        progress_warn("going on without the model of sites: %s", error.message);
    }
    site_model_release(&model);
    site_records_release(&records);
}

// Only a change of one choice in a part shows what that choice does.
static void record_part(const BuildSpace *build_space, const Search *search, const Trial *trial,
                        int part, SiteRecord *record) {
    const History *history = &search->history;
    Point change = point_part(history->space, &trial->change, part);
    if (change.count != 1 || point_part(history->space, &trial->change, 0).count)
        return;
    Choice choice = change.choices[0];
    if (choice.value == UNSET || !site_choices_site(build_space, choice.knob) ||
        point_get(&history->trials[trial->opponent].point, choice.knob) != UNSET)
        return;
    if (attribution_is_inert(history, trial, part)) {
        site_choices_record(build_space, choice, 0, 0, record);
    } else if (trial->state == TRIAL_MEASURED && trial->savings_rounds) {
        double share = search->subject->part_shares[part - 1];
        double variance = attribution_variance(share, noise_deviation(search->noise));
        site_choices_record(build_space, choice, trial->savings[part - 1] / share,
                            sqrt(variance / trial->savings_rounds) / share, record);
    }
}

void site_ranking_keep_effects(const BuildSpace *build_space, const Search *search) {
    const Request *request = build_space->builder->baseline->request;
    bool is_plain_time = request_cost_kind(request) == COST_KIND_TIME && !request->limit_count;
    if (!build_space->analyses->site_profile.count || !is_plain_time)
        return;
    SiteRecord record = {0};
    Error error;
    bool done = site_choices_open_record(build_space, search->options.tuning, &record, &error);
    for (int i = 1 + search->history.resumed; done && i < search->history.count; i++)
        for (int part = 1; part <= search->subject->part_count; part++)
            record_part(build_space, search, &search->history.trials[i], part, &record);
    if (done && record.site_count)
        done = experience_add(&(Experience){.site_records = {&record, 1}}, &error);
    if (!done)
        progress_warn("the effects on functions and loops are not added to your experience: %s",
                      error.message);
    site_record_release(&record);
}
