#include "analysis/site_profile.h"

#include "runtime/site_counts.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// Counting slows a program.
static const double instrumented_slack = 20;

// Each of these features is one count divided by another.
static const struct {
    SiteFeature feature;
    SiteCount count, of;
} ratios[] = {
    {FEATURE_BLOCK_SIZE, SITE_INSTRUCTIONS, SITE_BLOCKS},
    {FEATURE_LOADS, SITE_LOADS, SITE_INSTRUCTIONS},
    {FEATURE_STORES, SITE_STORES, SITE_INSTRUCTIONS},
    {FEATURE_FLOATS, SITE_FLOATS, SITE_INSTRUCTIONS},
    {FEATURE_VECTORS, SITE_VECTORS, SITE_INSTRUCTIONS},
    {FEATURE_MULTIPLIES, SITE_MULTIPLIES, SITE_INSTRUCTIONS},
    {FEATURE_CALLS, SITE_CALLS, SITE_INSTRUCTIONS},
    {FEATURE_PHIS, SITE_PHIS, SITE_INSTRUCTIONS},
    {FEATURE_BRANCHES, SITE_BRANCHES, SITE_INSTRUCTIONS},
    {FEATURE_JUMPS, SITE_JUMPS, SITE_INSTRUCTIONS},
    {FEATURE_SELECTS, SITE_SELECTS, SITE_INSTRUCTIONS},
    {FEATURE_BRANCH_MISSES, SITE_BRANCH_MISSES, SITE_BRANCHES},
    {FEATURE_JUMP_MISSES, SITE_JUMP_MISSES, SITE_JUMPS},
    {FEATURE_SELECT_MISSES, SITE_SELECT_MISSES, SITE_SELECTS},
    {FEATURE_STRIDED, SITE_STRIDED, SITE_ACCESSES},
    {FEATURE_SMALL_CACHE_MISSES, SITE_SMALL_CACHE_MISSES, SITE_ACCESSES},
    {FEATURE_LARGE_CACHE_MISSES, SITE_LARGE_CACHE_MISSES, SITE_ACCESSES},
};

static float ratio(double count, double of) {
    return of > 0 ? (float)(count / of) : 0;
}

static void add_counted_features(const SiteCounts *table, ProfiledSite *site) {
    const SiteCounts *row = table;
    while (row < table + SITE_TABLE_SIZE && row->key != site->key)
        row++;
    if (row == table + SITE_TABLE_SIZE)
        return;
    float *values = site->features.values;
    values[FEATURE_HOT_SIZE] = (float)row->counts[SITE_HOT_INSTRUCTIONS];
    values[FEATURE_HOT_BLOCKS] = (float)row->counts[SITE_HOT_BLOCKS];
    for (int i = 0; i < COUNT(ratios); i++)
        values[ratios[i].feature] =
            ratio((double)row->counts[ratios[i].count], (double)row->counts[ratios[i].of]);
}

static bool is_inner_loop(const Site *site) {
    return text_starts(site->name, "loop.") && !site->outer && site->work > 0;
}

static double trips_of(const Site *loop) {
    return fmax(1, loop->iterations / fmax(1, loop->calls));
}

// The figures of a whole partition, by the profile for PGO.
typedef struct {
    double work, calls, size;
    double loop_work, log_trips; // the second is a sum, weighted by the first
} PartitionTotals;

static PartitionTotals total_partition(const Sites *sites, Hash partition) {
    PartitionTotals totals = {0};
    for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
        if (site->partition != partition)
            continue;
        if (text_equal(site->name, FUNCTION_SITE)) {
            totals.work += site->work;
            totals.size += site->size;
            totals.calls += site->checksum == partition ? site->calls : 0;
        } else if (is_inner_loop(site)) {
            totals.loop_work += site->work;
            totals.log_trips += site->work * log(trips_of(site));
        }
    }
    return totals;
}

// Adds the function and its inner loops, with the features that need no instrumented run.
static void add_sites(const Sites *sites, const HotFunction *hot, float own_code,
                      SiteProfile *profile) {
    Hash partition = hot->function.checksum;
    PartitionTotals totals = total_partition(sites, partition);
    *APPEND(profile->sites, profile->count) = (ProfiledSite){
        .key = site_key(partition, partition, FUNCTION_SITE),
        .features.values = {[FEATURE_TIME_SHARE] = (float)hot->share,
                            [FEATURE_OWN_CODE] = own_code,
                            [FEATURE_WORK_SHARE] = ratio(totals.loop_work, totals.work),
                            [FEATURE_TRIPS] = expf(ratio(totals.log_trips, totals.loop_work)),
                            [FEATURE_WORK_PER_CALL] = ratio(totals.work, totals.calls),
                            [FEATURE_SIZE] = (float)totals.size}};
    for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
        Hash key = site_key(partition, site->checksum, site->name);
        if (site->partition != partition || !is_inner_loop(site) || site_profile_find(profile, key))
            continue;
        *APPEND(profile->sites, profile->count) = (ProfiledSite){
            .key = key,
            .features.values = {[FEATURE_IS_LOOP] = 1,
                                [FEATURE_TIME_SHARE] = (float)hot->share,
                                [FEATURE_OWN_CODE] = own_code,
                                [FEATURE_WORK_SHARE] = ratio(site->work, totals.work),
                                [FEATURE_TRIPS] = (float)trips_of(site),
                                [FEATURE_WORK_PER_CALL] = ratio(site->work, site->calls),
                                [FEATURE_SIZE] = (float)site->size}};
    }
}

// Leaves `table` empty if the program misbehaves.
static bool run_instrumented(const Builder *builder, Executable *executable, Buffer *table,
                             Error *error) {
    size_t size = SITE_TABLE_SIZE * sizeof(SiteCounts);
    char *folder = path_join(builder->baseline->project->scratch, "site-profile");
    char *path = path_join(folder, "counts");
    void *zeros = memory_new(1, size);
    executable_add_overlay(executable, folder, folder);
    strings_adopt(&executable->environment, text_format(SITE_COUNTS_VARIABLE "=%s", path));
    Fault fault = {0};
    bool done = folder_make(folder, error);
    if (done)
        done = file_write(path, zeros, size, error);
    if (done)
        done =
            runner_try(&builder->baseline->runner, executable, instrumented_slack, &fault, error);
    if (done && !fault.rejection)
        done = file_read(path, size, table, error);
    if (table->size != size)
        buffer_release(table);
    free(zeros);
    free(path);
    free(folder);
    return done;
}

bool site_profile_take(Builder *builder, const Profile *counts, const HotFunctions *hot_functions,
                       const TimeSplit *time_split, SiteProfile *profile, Error *error) {
    progress_phase("profiling the hot functions and loops");
    Recipe recipe;
    Built built;
    Buffer table = {0};
    hot_functions_recipe(hot_functions, builder, counts, &recipe);
    bool done = builder_add_late_counters(builder, &recipe, LATE_COUNTERS_SITES, &built, error);
    if (done && built.runnable)
        done = run_instrumented(builder, built.runnable, &table, error);

    float own_code = time_split->known ? (float)time_split->shares[TIME_PROGRAM] : 1;
    if (table.data) {
        for (int i = 0; i < hot_functions->count; i++)
            add_sites(&hot_functions->sites, &hot_functions->hot[i], own_code, profile);
        for (int i = 0; i < profile->count; i++)
            add_counted_features((const SiteCounts *)table.data, &profile->sites[i]);
    }
    buffer_release(&table);
    recipe_release(&recipe);
    return done || error->kind == ERROR_DEADLINE;
}

const ProfiledSite *site_profile_find(const SiteProfile *profile, Hash key) {
    for (int i = 0; i < profile->count; i++)
        if (profile->sites[i].key == key)
            return &profile->sites[i];
    return NULL;
}

void site_profile_release(SiteProfile *profile) {
    free(profile->sites);
    *profile = (SiteProfile){0};
}
