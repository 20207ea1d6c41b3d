#include "program/survey.h"

#include "base/progress.h"
#include "base/workers.h"
#include "measure/sampler.h"

#include <stdio.h>
#include <stdlib.h>

static const double least_hot_share = 0.03;

// In instructions. A function that does less in a call is better left to be inlined.
static const double least_work_of_call = 200;

typedef struct {
    Factory *factory;
    const Profile *profiles;
    const Heat *heat;
    char *list; // the store's, of "CHECKSUM SHARE"
    Survey *survey;
} Surveyor;

// With `built` NULL it only lists.
static bool build(const Surveyor *surveyor, Built *built, Sites *sites, Error *error) {
    const Survey *survey = surveyor->survey;
    Recipe recipe;
    factory_blank_recipe(surveyor->factory, FAMILY_CLANG, &recipe);
    profile_use(surveyor->factory, &surveyor->profiles[FAMILY_CLANG], &recipe);
    if (survey->whole)
        recipe_decide(&recipe, NULL, "lto", "whole");
    for (int i = 0; i < survey->count; i++)
        recipe_name_function(&recipe, &survey->hot[i].function);
    // Without LTO, only a file in which some function is named is split, and so listed.
    for (int i = 0; !survey->whole && !survey->count && i < surveyor->heat->count; i++)
        recipe_name_function(&recipe, &(Function){(char *)surveyor->heat->files[i].name, "", 1});
    Buffer listing = {0};
    bool done = factory_survey(surveyor->factory, &recipe, &listing, built, error);
    if (done && !(built && built->failed))
        sites_parse(buffer_text(&listing), sites);
    buffer_release(&listing);
    recipe_release(&recipe);
    return done;
}

static bool is_function(const Site *site) {
    return text_equal(site->name, FUNCTION_SITE);
}

// Adds "CHECKSUM SHARE" for each of the spots that is hot.
static void name_hot(const Spots *spots, const Sites *sites, Strings *hot) {
    for (const Spot *spot = spots->items;
         spot < spots->items + spots->count && spot->share >= least_hot_share; spot++) {
        // Without LTO, two files may each have a function of this name.
        const Site *busiest = NULL;
        for (const Site *site = sites->items; site < sites->items + sites->count; site++)
            if (is_function(site) && text_equal(site->target, spot->symbol) &&
                (!busiest || site->work > busiest->work))
                busiest = site;
        if (busiest)
            strings_adopt(hot, text_format(HASH_FORMAT " %.3f", busiest->checksum, spot->share));
    }
}

static void count_hot(const Survey *survey, const Sites *sites, Strings *hot) {
    Spots spots = {0};
    for (const Site *site = sites->items; site < sites->items + sites->count; site++)
        if (is_function(site) && site->work >= least_work_of_call * site->calls && survey->work > 0)
            spots_add(&spots, site->target, site->work / survey->work);
    spots_sort(&spots);
    name_hot(&spots, sites, hot);
    spots_release(&spots);
}

// Leaves `hot` as it is where sampling does not work.
static bool sample_hot(const Surveyor *surveyor, const Built *built, Strings *hot, Error *error) {
    Spots spots = {0};
    bool sampled = sampler_run(&surveyor->factory->baseline->arena, built->runnable, &spots, error);
    if (spots.count)
        strings_release(hot);
    name_hot(&spots, &surveyor->survey->sites, hot);
    spots_release(&spots);
    return sampled;
}

// Keeps those of the `hot` functions that the listing has: with `apart`, in a piece of their own.
static void take_hot(Survey *survey, const Strings *hot, const Sites *sites, bool apart) {
    survey->count = 0;
    strings_release(&survey->symbols);
    for (int i = 0; i < hot->count && survey->count < MOST_HOT_FUNCTIONS; i++) {
        char *rest;
        Hash checksum = strtoull(hot->items[i], &rest, 16);
        HotFunction found = {.share = strtod(rest, NULL)};
        const char *symbol = NULL;
        double all = 1;
        for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
            if (!is_function(site))
                continue;
            all += site->size;
            found.bulk += site->piece == checksum ? site->size : 0;
            if (site->checksum == checksum && (!apart || site->piece == checksum)) {
                found.function = (Function){site->file, site->symbol, checksum, true};
                symbol = site->target;
            }
        }
        found.bulk /= all;
        if (symbol) {
            survey->hot[survey->count++] = found;
            strings_add(&survey->symbols, symbol);
        }
    }
}

static Hash hash_hot(const Survey *survey) {
    Hash hash = 0;
    for (int i = 0; i < survey->count; i++)
        hash ^= survey->hot[i].function.checksum;
    return hash;
}

// Builds with the hot functions apart, unless they are those that were built last.
static bool set_apart(const Surveyor *surveyor, const Strings *hot, const Sites *unsplit,
                      Built *built, Error *error) {
    Survey *survey = surveyor->survey;
    Hash before = hash_hot(survey);
    take_hot(survey, hot, unsplit, false);
    bool done = true;
    if (!built->runnable || hash_hot(survey) != before) {
        sites_release(&survey->sites);
        done = build(surveyor, built, &survey->sites, error);
    }
    take_hot(survey, hot, &survey->sites, true);
    return done;
}

static bool explore(const Surveyor *surveyor, Error *error) {
    Survey *survey = surveyor->survey;
    Store *store = surveyor->factory->baseline->project->store;
    Sites unsplit = {0};
    Strings hot = {0};
    Built built = {0};
    bool done = !survey->whole || build(surveyor, NULL, &unsplit, error);
    survey->whole = unsplit.count > 0;
    if (done && !survey->whole && !surveyor->factory->sample->call.own_lto)
        done = build(surveyor, NULL, &unsplit, error);
    for (int i = 0; i < unsplit.count; i++)
        survey->work += is_function(&unsplit.items[i]) ? unsplit.items[i].work : 0;
    done = done && store_get_list(store, surveyor->list, &hot, error);
    if (done && unsplit.count && !hot.count) {
        count_hot(survey, &unsplit, &hot);
        done = set_apart(surveyor, &hot, &unsplit, &built, error) &&
               (built.failed || sample_hot(surveyor, &built, &hot, error)) &&
               store_put_list(store, surveyor->list, &hot, error);
    }
    done = done && (!hot.count || set_apart(surveyor, &hot, &unsplit, &built, error));
    strings_release(&hot);
    sites_release(&unsplit);
    return done;
}

// The link is one job, so a second worker meanwhile makes a stock build that shares no step with
// it.
static bool work(void *context, int worker, Error *error) {
    const Surveyor *surveyor = context;
    if (worker == 0)
        return explore(surveyor, error);
    Family family = surveyor->factory->offers[FAMILY_GCC] ? FAMILY_GCC : FAMILY_CLANG;
    Recipe recipe;
    Built ignored;
    factory_blank_recipe(surveyor->factory, family, &recipe);
    profile_use(surveyor->factory, &surveyor->profiles[family], &recipe);
    if (family == FAMILY_GCC)
        recipe_decide(&recipe, NULL, "lto", "full");
    bool done = factory_build(surveyor->factory, &recipe, &ignored, NULL, error);
    recipe_release(&recipe);
    return done;
}

static void announce(const Survey *survey) {
    Buffer text = {0};
    for (int i = 0; i < survey->count; i++)
        buffer_format(&text, "%s%.60s %.0f%%", i ? ", " : "", survey->hot[i].function.symbol,
                      100 * survey->hot[i].share);
    if (text.size)
        progress_note("hot functions: %s", text.data);
    buffer_release(&text);
}

bool survey_take(Factory *factory, const Profile profiles[FAMILY_COUNT], const Heat *heat,
                 Hash tuning, Survey *survey, Error *error) {
    const Toolchain *clang = &factory->toolchains[FAMILY_CLANG];
    *survey = (Survey){0};
    if (!factory->replays || !factory->offers[FAMILY_CLANG] || !clang->pipelines || !clang->lto ||
        factory->sample->call.own_profile)
        return true;
    survey->whole = factory->blank.link_count > 0;
    if (!(request_aims(factory->baseline->request) & AIM_SPEED))
        return true;
    progress_phase("finding the hot functions");
    Surveyor surveyor = {factory, profiles, heat,
                         text_format("hot functions of " HASH_FORMAT, tuning), survey};
    bool done = workers_run(factory->workers > 1 ? 2 : 1, work, &surveyor, error);
    announce(survey);
    free(surveyor.list);
    return done;
}

void survey_release(Survey *survey) {
    sites_release(&survey->sites);
    strings_release(&survey->symbols);
    *survey = (Survey){0};
}
