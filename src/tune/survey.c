#include "tune/survey.h"

#include "experience/database.h"
#include "process/threads.h"
#include "search/attribution.h"
#include "tune/site_choices.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// Samples tell too little of a function with a smaller share of the time, and of a loop with a
// smaller share of its function's work.
static const double least_function_share = 0.07, least_loop_share = 0.08;

// A candidate gets more than the least rounds while one of its decisions seems to gain this much,
// and that is neither within one standard error nor beyond `sure_errors`.
enum { LEAST_ROUNDS = 2, MOST_ROUNDS = 6 };
static const double notable_gain = 0.02, sure_errors = 5;

// Many decisions change no code. So many are drawn for each function, to find one that does.
enum { MOST_DRAWS = 4 };

typedef struct {
    Choice choice;
    double weight; // 0 once it has been drawn
} OpenChoice;

typedef struct {
    Tuning *tuning;
    Point base;
    Built base_build;
    OpenChoice *choices;
    int choice_count, candidates;
    Noise noise;              // of one round's log gain
    Noise noises[MOST_PARTS]; // of one round's saving in each part
    SiteRecord record;
    Random random;
    pthread_mutex_t lock;
} Survey;

static bool is_large_enough(const float *features) {
    if (features[FEATURE_IS_LOOP] > 0 && features[FEATURE_WORK_SHARE] < least_loop_share)
        return false;
    return features[FEATURE_TIME_SHARE] >= least_function_share;
}

static bool can_measure(const Survey *survey, Choice choice) {
    const BuildSpace *build_space = &survey->tuning->build_space;
    const ProfiledSite *site = site_choices_site(build_space, choice.knob);
    if (!site || !is_large_enough(site->features.values))
        return false;
    Point point = survey->base;
    point_set(&point, choice.knob, choice.value);
    subject_normalise(&survey->tuning->subject, &point);
    char *decision = site_choices_decision(build_space, choice);
    bool is_new = !site_record_find(&survey->record, site->key, decision);
    free(decision);
    return is_new && point_get(&point, choice.knob) == choice.value;
}

static void add_sites(Survey *survey) {
    const SiteProfile *profile = &survey->tuning->analyses.site_profile;
    for (const ProfiledSite *site = profile->sites; site < profile->sites + profile->count; site++)
        if (is_large_enough(site->features.values))
            site_record_add_site(&survey->record, site->key, &site->features);
}

static void list_choices(Survey *survey) {
    const Space *space = survey->tuning->subject.space;
    for (int knob = 0; knob < space->count; knob++)
        for (int value = 0; value < space->knobs[knob].values.count; value++) {
            Choice choice = {.knob = knob, .value = value};
            if (can_measure(survey, choice))
                *APPEND(survey->choices, survey->choice_count) =
                    (OpenChoice){.choice = choice, .weight = sqrt(space->knobs[knob].priority)};
        }
}

// Adds a new choice to the change for each part that has none. Returns whether it has added any.
static bool draw_choices(Survey *survey, Point *change) {
    const Subject *subject = &survey->tuning->subject;
    double *weights = memory_new((size_t)survey->choice_count, sizeof *weights);
    int before = change->count;
    pthread_mutex_lock(&survey->lock);
    for (int part = 1; part <= subject->part_count; part++) {
        if (point_part(subject->space, change, part).count)
            continue;
        for (int i = 0; i < survey->choice_count; i++) {
            const OpenChoice *open = &survey->choices[i];
            weights[i] = subject->space->knobs[open->choice.knob].part == part ? open->weight : 0;
        }
        int drawn = random_weighted(&survey->random, weights, survey->choice_count);
        if (drawn < 0)
            continue;
        survey->choices[drawn].weight = 0;
        point_set(change, survey->choices[drawn].choice.knob, survey->choices[drawn].choice.value);
    }
    pthread_mutex_unlock(&survey->lock);
    free(weights);
    return change->count > before;
}

// Records the choices that have changed no code, and takes them out of the change.
static void remove_idle_choices(Survey *survey, const Built *built, Point *change) {
    const BuildSpace *build_space = &survey->tuning->build_space;
    Point all = *change;
    pthread_mutex_lock(&survey->lock);
    for (const Choice *choice = all.choices; choice < all.choices + all.count; choice++) {
        int part = build_space->space.knobs[choice->knob].part;
        if (!built_has_same_part(&survey->base_build, built, part))
            continue;
        site_choices_record(build_space, *choice, 0, 0, &survey->record);
        point_set(change, choice->knob, UNSET);
    }
    pthread_mutex_unlock(&survey->lock);
}

// `built` stays {0} if no choice is left.
static bool build_candidate(Survey *survey, Point *change, Built *built, Error *error) {
    const Subject *subject = &survey->tuning->subject;
    for (int draws = 0; draws < MOST_DRAWS && draw_choices(survey, change); draws++) {
        Point point = survey->base;
        point_apply(&point, change);
        if (!subject->build(subject->self, &point, built, error))
            return false;
        if (built->failed)
            break;
        remove_idle_choices(survey, built, change);
    }
    return true;
}

// Returns the standard error of a part's gain. The expected variance counts as one measured round.
static double error_of(const Survey *survey, int part, int rounds) {
    double share = survey->tuning->subject.part_shares[part - 1];
    Noise noise = survey->noises[part - 1];
    noise.squares += attribution_variance(share, noise_deviation(survey->noise));
    noise.freedom++;
    return noise_deviation(noise) / sqrt(rounds) / share;
}

static bool has_doubtful_gain(Survey *survey, const Point *change, const Comparison *comparison) {
    const Subject *subject = &survey->tuning->subject;
    bool found = false;
    pthread_mutex_lock(&survey->lock);
    for (int i = 0; i < change->count; i++) {
        int part = subject->space->knobs[change->choices[i].knob].part;
        double gain = comparison->savings[part - 1].mean / subject->part_shares[part - 1];
        double error = error_of(survey, part, comparison->rounds.count);
        found |= gain > fmax(notable_gain, error) && gain < sure_errors * error;
    }
    pthread_mutex_unlock(&survey->lock);
    return found;
}

static void record_effects(Survey *survey, const Point *change, const Comparison *comparison) {
    const Subject *subject = &survey->tuning->subject;
    double savings[MOST_PARTS] = {0};
    noise_learn(&survey->noise, &comparison->rounds);
    for (int i = 0; i < subject->part_count; i++)
        noise_learn(&survey->noises[i], &comparison->savings[i]);
    attribution_divide(subject, change, comparison, noise_deviation(survey->noise), savings);
    for (int i = 0; i < change->count; i++) {
        int part = subject->space->knobs[change->choices[i].knob].part;
        site_choices_record(&survey->tuning->build_space, change->choices[i],
                            savings[part - 1] / subject->part_shares[part - 1],
                            error_of(survey, part, comparison->rounds.count), &survey->record);
    }
}

typedef struct {
    const Subject *subject;
    int worker;
    void *runnables[2];
} SampledPairs;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    const SampledPairs *pairs = context;
    return pairs->subject->run_attributed_pair(pairs->subject->self, pairs->worker,
                                               pairs->runnables, workload, pair, error);
}

static bool measure(Survey *survey, int worker, const Point *change, const Built *built,
                    Error *error) {
    const Subject *subject = &survey->tuning->subject;
    SampledPairs pairs = {.subject = subject,
                          .worker = worker,
                          .runnables = {survey->base_build.runnable, built->runnable}};
    PairSource source = {
        .run = run_pair, .context = &pairs, .workload_count = subject->workload_count};
    Comparison comparison = {0};
    for (int rounds = 0; rounds < MOST_ROUNDS; rounds++) {
        if (rounds >= LEAST_ROUNDS && !has_doubtful_gain(survey, change, &comparison))
            break;
        if (!compare_add_round(&source, &comparison, error))
            return false;
        if (comparison.fault.rejection)
            return true;
    }
    pthread_mutex_lock(&survey->lock);
    record_effects(survey, change, &comparison);
    progress_search_status("%d effects", site_record_effect_count(&survey->record));
    pthread_mutex_unlock(&survey->lock);
    return true;
}

static bool take_candidate(Survey *survey) {
    int evals = survey->tuning->request->evals;
    pthread_mutex_lock(&survey->lock);
    bool is_wanted = !evals || survey->candidates < evals;
    survey->candidates += is_wanted;
    pthread_mutex_unlock(&survey->lock);
    return is_wanted;
}

static bool run_worker(void *context, int worker, Error *error) {
    Survey *survey = context;
    while (take_candidate(survey)) {
        Point change = {0};
        Built built = {0};
        if (!cancel_check(error))
            return false;
        if (!build_candidate(survey, &change, &built, error))
            return false;
        if (!built.runnable && !built.failed)
            break;
        if (change.count && !built.failed && !measure(survey, worker, &change, &built, error))
            return false;
    }
    return true;
}

static bool build_base(void *context, int worker, Error *error) {
    (void)worker;
    Survey *survey = context;
    const Subject *subject = &survey->tuning->subject;
    survey->base = subject->presets[0];
    subject_normalise(subject, &survey->base);
    if (!subject->build(subject->self, &survey->base, &survey->base_build, error))
        return false;
    if (survey->base_build.failed)
        return error_set(error, ERROR_PROJECT, "the build with PGO and LTO fails");
    return true;
}

static bool refuse(const Tuning *tuning, Error *error) {
    if (!tuning->subject.run_attributed_pair) {
        error_set(error, ERROR_PROJECT, "a survey needs paired runs that can be sampled");
        return error_note(error, "Give a workload with one thread, and see `honecc doctor`.");
    }
    error_set(error, ERROR_PROJECT, "no hot function of this build could be profiled");
    return error_note(error,
                      "A survey needs " CLANG ", PGO and LTO, and perhaps a larger --budget.");
}

static bool measure_all(Survey *survey, Error *error) {
    Tuning *tuning = survey->tuning;
    progress_phase("measuring single decisions");
    budget_begin_until_deadline(&tuning->budget, "survey");
    bool done = workers_run(1, build_base, survey, error);
    if (done) {
        add_sites(survey);
        list_choices(survey);
        done = workers_run(tuning->builder.workers, run_worker, survey, error);
    }
    budget_end(&tuning->budget);
    return done || error->kind == ERROR_DEADLINE;
}

static void summarise(const Survey *survey, int earlier_effects, SurveyResult *result) {
    const SiteRecord *record = &survey->record;
    *result = (SurveyResult){.sites = record->site_count,
                             .effects = site_record_effect_count(record),
                             .earlier_effects = earlier_effects};
    for (const MeasuredSite *site = record->sites; site < record->sites + record->site_count;
         site++)
        for (int i = 0; i < site->effect_count; i++) {
            result->unchanged += site->effects[i].error == 0;
            result->gains += site->effects[i].gain > fmax(notable_gain, 2 * site->effects[i].error);
        }
}

bool survey_run(Tuning *tuning, SurveyResult *result, Error *error) {
    if (!tuning->subject.run_attributed_pair || !tuning->analyses.site_profile.count)
        return refuse(tuning, error);
    Survey survey = {.tuning = tuning,
                     .random.state = hash_number(tuning->identity, tuning->request->seed),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!site_choices_open_record(&tuning->build_space, tuning->identity, &survey.record, error))
        return false;
    int earlier_effects = site_record_effect_count(&survey.record);
    bool done = measure_all(&survey, error);

    // What was measured before a signal or a failure is kept too.
    Error later_error;
    bool saved = experience_add(&(Experience){.site_records = {&survey.record, 1}},
                                done ? error : &later_error);
    summarise(&survey, earlier_effects, result);
    site_record_release(&survey.record);
    free(survey.choices);
    return done && saved;
}
