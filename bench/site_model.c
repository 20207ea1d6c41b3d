// Scores the model of sites on programs that it has not seen. CMake builds it, and bench/sites runs
// it.
//
//   site_model RECORDS
//
// RECORDS is an export of experience. Each family of programs is left out in turn, and the measured
// decisions of each of its sites are ranked. A family is the part of a program's name before a dot.
#include "experience/site_model.h"
#include "experience/database.h"
#include "recipe/knobs.h"
#include "util/memory.h"
#include "util/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A site counts if it has enough measured decisions to choose from.
enum { FIRST = 5, LEAST_DECISIONS = 10 };

// A decision gains if it saves this share of its function's time, and twice its standard error.
static const double least_gain = 0.03;

// Ties are broken at random, so each ranking is scored many times.
enum { SHUFFLES = 200 };

enum { BY_CHANCE, BY_PRIORITY, BY_MEAN, BY_MODEL, RANKING_COUNT };
static const char *const ranking_names[RANKING_COUNT] = {
    "chance", "the knobs' priorities", "each decision's mean upside", "the model"};

// These are sums over sites.
typedef struct {
    double has_best, has_gain; // the first five have the best decision, or any that gains
    double best_gain, unchanged;
} Score;

typedef struct {
    Score scores[RANKING_COUNT];
    int sites, gaining_sites;
    Random random;
} Scores;

typedef struct {
    double rank, gain;
    bool unchanged;
} RankedEffect;

static int by_rank(const void *a, const void *b) {
    const RankedEffect *first = a, *second = b;
    return (first->rank < second->rank) - (first->rank > second->rank);
}

static double clear_gain(const SiteEffect *effect, double bias) {
    return effect->gain - bias > 2 * effect->error ? effect->gain - bias : 0;
}

static double priority_of(const char *decision) {
    char *knob = text_slice(decision, strcspn(decision, "="));
    const KnobSpec *spec = text_starts(knob, "loop.") ? knob_in(&loop_knobs, knob + strlen("loop."))
                                                      : knob_spec_named(knob);
    bool is_first = text_equal(spec->values[0], decision + strlen(knob) + 1);
    free(knob);
    return spec->priority * (is_first ? 2 : 1);
}

static void score_first(RankedEffect *effects, int count, double best, Score *score) {
    qsort(effects, (size_t)count, sizeof *effects, by_rank);
    double found = 0;
    for (int i = 0; i < FIRST; i++) {
        found = fmax(found, effects[i].gain);
        score->unchanged += effects[i].unchanged / (double)(FIRST * SHUFFLES);
    }
    score->best_gain += found / (double)SHUFFLES;
    score->has_best += (best >= least_gain && found == best) / (double)SHUFFLES;
    score->has_gain += (found >= least_gain) / (double)SHUFFLES;
}

static bool score_site(const SiteModel *model, const MeasuredSite *site, double bias,
                       Scores *scores, Error *error) {
    SiteQuestion questions[MOST_SITE_EFFECTS];
    float upsides[MOST_SITE_EFFECTS];
    double best = 0;
    for (int i = 0; i < site->effect_count; i++) {
        questions[i] = (SiteQuestion){&site->features, site->effects[i].decision};
        best = fmax(best, clear_gain(&site->effects[i], bias));
    }
    if (!site_model_predict(model, questions, site->effect_count, upsides, error))
        return false;
    scores->sites++;
    scores->gaining_sites += best >= least_gain;
    for (int turn = 0; turn < RANKING_COUNT * SHUFFLES; turn++) {
        RankedEffect effects[MOST_SITE_EFFECTS];
        for (int i = 0; i < site->effect_count; i++) {
            const SiteEffect *effect = &site->effects[i];
            const double ranks[RANKING_COUNT] = {
                [BY_PRIORITY] = priority_of(effect->decision),
                [BY_MEAN] = site_model_mean_upside(model, effect->decision),
                [BY_MODEL] = upsides[i]};
            effects[i] = (RankedEffect){.rank = ranks[turn % RANKING_COUNT] +
                                                1e-9 * random_unit(&scores->random),
                                        .gain = clear_gain(effect, bias),
                                        .unchanged = effect->error == 0};
        }
        score_first(effects, site->effect_count, best, &scores->scores[turn % RANKING_COUNT]);
    }
    return true;
}

static bool are_relatives(const SiteRecord *a, const SiteRecord *b) {
    return strncmp(a->program, b->program, strcspn(a->program, ".") + 1) == 0;
}

static bool score_family(const SiteRecords *all, const SiteRecord *member, Scores *scores,
                         Error *error) {
    SiteRecords others = {0};
    for (int i = 0; i < all->count; i++)
        if (!are_relatives(member, &all->items[i]))
            *APPEND(others.items, others.count) = all->items[i];
    SiteModel model = {0};
    bool done = site_model_train(&model, &others, error);
    if (done && !site_model_is_trained(&model))
        done = error_set(error, ERROR_USAGE, "there are too few records to learn from");
    for (const SiteRecord *record = all->items; record < all->items + all->count; record++)
        for (int i = 0; done && are_relatives(member, record) && i < record->site_count; i++)
            if (record->sites[i].effect_count >= LEAST_DECISIONS)
                done =
                    score_site(&model, &record->sites[i], site_model_bias(record), scores, error);
    site_model_release(&model);
    free(others.items);
    return done;
}

static bool is_first_of_family(const SiteRecords *all, int index) {
    for (int i = 0; i < index; i++)
        if (are_relatives(&all->items[index], &all->items[i]))
            return false;
    return true;
}

static void print_scores(const SiteRecords *all, int families, const Scores *scores) {
    int sites = 0, effects = 0;
    for (int i = 0; i < all->count; i++) {
        sites += all->items[i].site_count;
        effects += site_record_effect_count(&all->items[i]);
    }
    printf("%d programs in %d families, %d sites, %d effects.\n", all->count, families, sites,
           effects);
    printf("%d sites have %d decisions or more, and %d of them have one that gains.\n\n",
           scores->sites, LEAST_DECISIONS, scores->gaining_sites);
    puts("| the first five by | have the best | have one that gains | their best gain | change no "
         "code |\n| --- | --- | --- | --- | --- |");
    for (int i = 0; i < RANKING_COUNT; i++) {
        const Score *score = &scores->scores[i];
        printf("| %s | %.0f%% | %.0f%% | %.2f%% | %.0f%% |\n", ranking_names[i],
               100 * score->has_best / scores->gaining_sites,
               100 * score->has_gain / scores->gaining_sites,
               100 * score->best_gain / scores->sites, 100 * score->unchanged / scores->sites);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: site_model RECORDS\n", stderr);
        return 2;
    }
    Experience experience = {0};
    const SiteRecords *all = &experience.site_records;
    Scores scores = {0};
    Error error;
    int families = 0;
    bool done = experience_read_file(argv[1], &experience, &error);
    for (int i = 0; done && i < all->count; i++) {
        if (!is_first_of_family(all, i))
            continue;
        families++;
        done = score_family(all, &all->items[i], &scores, &error);
    }
    if (done)
        print_scores(all, families, &scores);
    else
        fprintf(stderr, "site_model: %s\n", error.message);
    experience_release(&experience);
    return !done;
}
