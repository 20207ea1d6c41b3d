#include "analysis/hot_functions.h"

#include "process/threads.h"
#include "util/progress.h"
#include "workload/sampler.h"

#include <stdio.h>
#include <stdlib.h>

// In instructions. A function that does less in a call is better left to be inlined.
static const double least_work_of_call = 200;

typedef struct {
    Builder *builder;
    const Profile *profiles;
    const HotFiles *hot_files;
    char *list; // the name of the store's list, whose items are "CHECKSUM SHARE"
    HotFunctions *hot_functions;
    bool of_clang, of_gcc; // whose hot functions can be found
    Built gcc_build;
    bool joins_modules;   // clang's first build is to have lto=whole
    Recipe joined_recipe; // of that build
} HotFunctionSearch;

void hot_functions_recipe(const HotFunctions *hot_functions, const Builder *builder,
                          const Profile *profile, Recipe *recipe) {
    builder_empty_recipe(builder, COMPILER_CLANG, recipe);
    profile_use(builder, profile, recipe);
    if (hot_functions->whole)
        recipe_decide(recipe, NULL, KNOB_LTO, LTO_WHOLE);
    for (int i = 0; i < hot_functions->count; i++)
        recipe_name_function(recipe, &hot_functions->hot[i].function);
}

// If `built` is NULL, the build stops once it has listed the sites.
static bool build(const HotFunctionSearch *search, Built *built, Sites *sites, Error *error) {
    const HotFunctions *hot_functions = search->hot_functions;
    Recipe recipe;
    hot_functions_recipe(hot_functions, search->builder, &search->profiles[COMPILER_CLANG],
                         &recipe);
    // Without LTO, only a file in which some function is named is split, and so listed.
    for (int i = 0; !hot_functions->whole && !hot_functions->count && i < search->hot_files->count;
         i++)
        recipe_name_function(&recipe, &(Function){.file = (char *)search->hot_files->files[i].name,
                                                  .symbol = "",
                                                  .checksum = 1});
    Buffer listing = {0};
    bool done = builder_list_sites(search->builder, &recipe, &listing, built, error);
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
static void name_hot(const SymbolShares *spots, const Sites *sites, Strings *hot) {
    for (const SymbolShare *spot = spots->items;
         spot < spots->items + spots->count && spot->share >= LEAST_HOT_FUNCTION_SHARE; spot++) {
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

static void count_hot(const HotFunctions *hot_functions, const Sites *sites, Strings *hot) {
    SymbolShares spots = {0};
    for (const Site *site = sites->items; site < sites->items + sites->count; site++)
        if (is_function(site) && site->work >= least_work_of_call * site->calls &&
            hot_functions->work > 0)
            symbol_shares_add(&spots, site->target, site->work / hot_functions->work);
    symbol_shares_sort(&spots);
    name_hot(&spots, sites, hot);
    symbol_shares_release(&spots);
}

// Leaves `hot` as it is where sampling does not work.
static bool sample_hot(const HotFunctionSearch *search, const Built *built, Strings *hot,
                       Error *error) {
    SymbolShares spots = {0};
    bool sampled = sampler_run(&search->builder->baseline->runner, built->runnable, &spots, error);
    if (spots.count)
        strings_release(hot);
    name_hot(&spots, &search->hot_functions->sites, hot);
    symbol_shares_release(&spots);
    return sampled;
}

// Selects the `hot` functions that `sites` lists. With `apart`, each must also have its own
// partition.
static void select_hot(HotFunctions *hot_functions, const Strings *hot, const Sites *sites,
                       bool apart) {
    hot_functions->count = 0;
    strings_release(&hot_functions->symbols);
    for (int i = 0; i < hot->count && hot_functions->count < MOST_HOT_FUNCTIONS; i++) {
        char *rest;
        Hash checksum = strtoull(hot->items[i], &rest, 16);
        HotFunction found = {.share = strtod(rest, NULL)};
        const char *symbol = NULL;
        double all = 1;
        for (const Site *site = sites->items; site < sites->items + sites->count; site++) {
            if (!is_function(site))
                continue;
            all += site->size;
            found.bulk += site->partition == checksum ? site->size : 0;
            if (site->checksum == checksum && (!apart || site->partition == checksum)) {
                found.function = (Function){.file = site->file,
                                            .symbol = site->symbol,
                                            .checksum = checksum,
                                            .apart = true};
                symbol = site->target;
            }
        }
        found.bulk /= all;
        if (symbol) {
            hot_functions->hot[hot_functions->count++] = found;
            strings_add(&hot_functions->symbols, symbol);
        }
    }
}

static Hash hash_hot(const HotFunctions *hot_functions) {
    Hash hash = 0;
    for (int i = 0; i < hot_functions->count; i++)
        hash ^= hot_functions->hot[i].function.checksum;
    return hash;
}

// Builds with a partition for each hot function, unless the last build had the same ones.
static bool build_partitioned(const HotFunctionSearch *search, const Strings *hot,
                              const Sites *unsplit, Built *built, Error *error) {
    HotFunctions *hot_functions = search->hot_functions;
    Hash before = hash_hot(hot_functions);
    select_hot(hot_functions, hot, unsplit, false);
    bool done = true;
    if (!built->runnable || hash_hot(hot_functions) != before) {
        sites_release(&hot_functions->sites);
        done = build(search, built, &hot_functions->sites, error);
    }
    select_hot(hot_functions, hot, &hot_functions->sites, true);
    return done;
}

// Lists the sites under whole-program LTO, or file by file if that lists nothing.
static bool list_unsplit(const HotFunctionSearch *search, Sites *unsplit, Error *error) {
    HotFunctions *hot_functions = search->hot_functions;
    if (hot_functions->whole && !build(search, NULL, unsplit, error))
        return false;
    hot_functions->whole = unsplit->count > 0;
    if (!hot_functions->whole && !search->builder->sample->call.own_lto &&
        !build(search, NULL, unsplit, error))
        return false;
    for (int i = 0; i < unsplit->count; i++)
        if (is_function(&unsplit->items[i]))
            hot_functions->work += unsplit->items[i].work;
    return true;
}

// Takes the hot functions from the store, or else finds and stores them.
static bool choose_hot(const HotFunctionSearch *search, const Sites *unsplit, Strings *hot,
                       Built *built, Error *error) {
    Store *store = search->builder->baseline->project->store;
    if (!store_get_list(store, search->list, hot, error))
        return false;
    if (!unsplit->count || hot->count)
        return true;
    count_hot(search->hot_functions, unsplit, hot);
    if (!build_partitioned(search, hot, unsplit, built, error))
        return false;
    if (!built->failed && !sample_hot(search, built, hot, error))
        return false;
    return store_put_list(store, search->list, hot, error);
}

static bool find_hot(const HotFunctionSearch *search, Error *error) {
    Sites unsplit = {0};
    Strings hot = {0};
    Built built = {0};
    bool done = list_unsplit(search, &unsplit, error);
    if (done)
        done = choose_hot(search, &unsplit, &hot, &built, error);
    if (done && hot.count)
        done = build_partitioned(search, &hot, &unsplit, &built, error);
    search->hot_functions->link_seconds[COMPILER_CLANG] = built.link_seconds;
    strings_release(&hot);
    sites_release(&unsplit);
    return done;
}

// This is the preset that follows GCC's LTO, with which it shares no step.
static bool build_without_lto(const HotFunctionSearch *search, Error *error) {
    Recipe recipe;
    Built ignored;
    builder_empty_recipe(search->builder, COMPILER_GCC, &recipe);
    profile_use(search->builder, &search->profiles[COMPILER_GCC], &recipe);
    bool done = builder_build(search->builder, &recipe, &ignored, NULL, error);
    recipe_release(&recipe);
    return done;
}

static bool build_by_gcc(HotFunctionSearch *search, Error *error) {
    return gcc_functions_build(search->builder, &search->profiles[COMPILER_GCC], search->of_gcc,
                               &search->gcc_build, error);
}

// The first workers each build with one compiler. The others help clang's with the compiles, or
// else fill the cache for the search.
static bool work(void *context, int worker, Error *error) {
    HotFunctionSearch *search = context;
    int gcc_worker = search->of_clang ? 1 : 0;
    if (search->of_clang && worker == 0)
        return find_hot(search, error);
    if (search->builder->offers[COMPILER_GCC] && worker == gcc_worker)
        return build_by_gcc(search, error);
    if (!search->of_clang)
        return build_without_lto(search, error);
    if (!search->joins_modules)
        return true;
    return builder_help_compile(search->builder, &search->joined_recipe, error);
}

static bool find_under_gcc(HotFunctionSearch *search, Hash tuning, Error *error) {
    bool is_built = search->gcc_build.runnable || search->gcc_build.failed;
    if (!is_built && !build_by_gcc(search, error))
        return false;
    HotFunctions *hot_functions = search->hot_functions;
    bool done = gcc_functions_find(search->builder, &search->gcc_build, tuning,
                                   &hot_functions->of_gcc, error);
    strings_add_all(&hot_functions->symbols, &hot_functions->of_gcc.symbols);
    return done;
}

const HotFunction *hot_function_at(const HotFunctions *hot_functions, int index) {
    if (index < hot_functions->count)
        return &hot_functions->hot[index];
    return &hot_functions->of_gcc.hot[index - hot_functions->count];
}

const HotFunction *hot_functions_of(const HotFunctions *hot_functions, CompilerKind compiler_kind,
                                    int *count) {
    *count = compiler_kind == COMPILER_GCC ? hot_functions->of_gcc.count : hot_functions->count;
    return compiler_kind == COMPILER_GCC ? hot_functions->of_gcc.hot : hot_functions->hot;
}

static void announce(const HotFunctions *hot_functions, CompilerKind compiler_kind) {
    int count;
    const HotFunction *hot = hot_functions_of(hot_functions, compiler_kind, &count);
    Buffer text = {0};
    for (int i = 0; i < count; i++)
        buffer_format(&text, "%s%.900s %.0f%%", i ? ", " : "", hot[i].function.symbol,
                      100 * hot[i].share);
    bool is_second = compiler_kind == COMPILER_GCC && hot_functions->count;
    if (text.size)
        progress_note("hot functions%s: %s", is_second ? " under GCC" : "", text.data);
    buffer_release(&text);
}

static bool can_split(const Builder *builder) {
    const Toolchain *clang = &builder->toolchains[COMPILER_CLANG];
    return builder->replays && builder->offers[COMPILER_CLANG] && clang->pipelines && clang->lto &&
           !builder->sample->call.own_profile;
}

void hot_functions_init(HotFunctions *hot_functions, const Builder *builder) {
    *hot_functions = (HotFunctions){.whole = can_split(builder) && builder->blank.link_count > 0};
}

bool hot_functions_find(Builder *builder, const Profile profiles[COMPILER_COUNT],
                        const HotFiles *hot_files, Hash tuning, HotFunctions *hot_functions,
                        Error *error) {
    bool of_clang = can_split(builder), of_gcc = gcc_functions_possible(builder, hot_files);
    if (!of_clang && !of_gcc)
        return true;
    progress_phase("finding the hot functions");
    HotFunctionSearch search = {.builder = builder,
                                .profiles = profiles,
                                .hot_files = hot_files,
                                .list = text_format("hot functions of " HASH_FORMAT, tuning),
                                .hot_functions = hot_functions,
                                .of_clang = of_clang,
                                .of_gcc = of_gcc,
                                .joins_modules = hot_functions->whole};
    if (search.joins_modules)
        hot_functions_recipe(hot_functions, builder, &profiles[COMPILER_CLANG],
                             &search.joined_recipe);
    bool done = workers_run(builder->workers, work, &search, error);
    recipe_release(&search.joined_recipe);
    if (done && of_gcc)
        done = find_under_gcc(&search, tuning, error);
    hot_functions->link_seconds[COMPILER_GCC] = search.gcc_build.link_seconds;
    for (int i = 0; i < hot_functions->count; i++)
        builder->part_functions[i] = hot_functions->hot[i].function.checksum;
    announce(hot_functions, COMPILER_CLANG);
    announce(hot_functions, COMPILER_GCC);
    free(search.list);
    return done;
}

void hot_functions_release(HotFunctions *hot_functions) {
    sites_release(&hot_functions->sites);
    strings_release(&hot_functions->symbols);
    strings_release(&hot_functions->of_gcc.symbols);
    *hot_functions = (HotFunctions){0};
}
