#include "analysis/gcc_functions.h"

#include "elf/function.h"
#include "elf/symbols.h"
#include "measure/symbols.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A small function shares its partition with others, which are about this share of the program.
static const double least_bulk = 0.03;

bool gcc_functions_possible(const Builder *builder, const HotFiles *hot_files) {
    return builder->replays && builder->offers[COMPILER_GCC] &&
           builder->toolchains[COMPILER_GCC].lto && builder->blank.link_count > 0 &&
           !builder->sample->call.own_lto && hot_files->sampled;
}

bool gcc_functions_build(Builder *builder, const Profile *profile, bool split, Built *built,
                         Error *error) {
    Recipe recipe;
    builder_empty_recipe(builder, COMPILER_GCC, &recipe);
    profile_use(builder, profile, &recipe);
    recipe_decide(&recipe, NULL, KNOB_LTO, "full");
    if (split)
        recipe_decide(&recipe, NULL, KNOB_SPLIT, "on");
    bool done = builder_build(builder, &recipe, built, NULL, error);
    recipe_release(&recipe);
    return done;
}

// The clones and pieces of a function count as that function.
static void sum_by_function(const SymbolShares *spots, SymbolShares *functions) {
    for (const SymbolShare *spot = spots->items; spot < spots->items + spots->count; spot++) {
        int known = 0;
        while (known < functions->count &&
               !function_owns_name(functions->items[known].symbol, spot->symbol))
            known++;
        char *name = text_slice(spot->symbol, strcspn(spot->symbol, "."));
        if (known < functions->count)
            functions->items[known].share += spot->share;
        else
            symbol_shares_add(functions, name, spot->share);
        free(name);
    }
    symbol_shares_sort(functions);
}

// Adds "SYMBOL SHARE" for each hot function.
static bool sample(Builder *builder, const Built *built, Strings *hot, Error *error) {
    SymbolShares spots = {0}, functions = {0};
    bool sampled = sampler_run(&builder->baseline->runner, built->runnable, &spots, error);
    sum_by_function(&spots, &functions);
    for (int i = 0; i < functions.count && functions.items[i].share >= LEAST_HOT_FUNCTION_SHARE;
         i++)
        strings_adopt(hot,
                      text_format("%s %.3f", functions.items[i].symbol, functions.items[i].share));
    symbol_shares_release(&spots);
    symbol_shares_release(&functions);
    return sampled;
}

// How the user's own object of one compile defines a function.
typedef struct {
    Hash checksum; // 0 if it does not
    bool vague;
} Definition;

static Definition read_definition(const char *object, const char *symbol) {
    Image image;
    image_open(object, &image);
    image_read_symbols(&image);
    Definition definition = {.checksum = function_checksum(&image, symbol)};
    EACH_SYMBOL (defined, &image)
        if (function_owns_symbol(symbol, defined) && symbol_is_vague(defined))
            definition.vague = true;
    image_release(&image);
    return definition;
}

// Sets the function's file and checksum. Returns false unless its name stands for one function,
// which the user's own build has not inlined away.
static bool find_source(Builder *builder, Function *function) {
    const Recording *recording = &builder->baseline->recording;
    Index variants = {0}; // the sources with a compile that lacks the function
    bool unique = true;
    for (int i = 0; unique && i < recording->count; i++) {
        const char *object = builder_object(builder, i);
        char *file = recording->nodes[i].name;
        if (!object || index_get(&builder->unexecuted.names, hash_text(0, file)) >= 0)
            continue;
        Definition definition = read_definition(object, function->symbol);
        if (!definition.checksum) {
            index_put(&variants, hash_text(0, file), i);
        } else if (!function->file) {
            function->file = file;
            function->checksum = definition.checksum;
        } else if (text_equal(file, function->file)) {
            unique = definition.checksum == function->checksum;
        } else {
            unique = definition.vague;
        }
    }
    bool found = unique && function->file && index_get(&variants, hash_text(0, function->file)) < 0;
    index_release(&variants);
    return found;
}

static double bulk_of(const Executable *executable, const char *function) {
    double own = 0, all = 1;
    for (int i = 0; i < executable->overlay_count; i++) {
        Symbols symbols;
        symbols_read(executable->overlays[i].with, &symbols);
        for (const Symbol *symbol = symbols.items; symbol < symbols.items + symbols.count;
             symbol++) {
            all += (double)symbol->size;
            if (function_owns_name(function, symbol->name))
                own += (double)symbol->size;
        }
        symbols_release(&symbols);
    }
    return fmin(1, least_bulk + own / all);
}

static void add_function(Builder *builder, const Built *built, const char *item,
                         GccFunctions *functions) {
    size_t length = strcspn(item, " ");
    Function function = {.symbol = text_slice(item, length), .apart = true};
    if (!find_source(builder, &function)) {
        free(function.symbol);
        return;
    }
    functions->hot[functions->count++] =
        (HotFunction){.function = function,
                      .share = strtod(item + length, NULL),
                      .bulk = bulk_of(built->runnable, function.symbol)};
    strings_adopt(&functions->symbols, function.symbol);
}

bool gcc_functions_find(Builder *builder, const Built *built, Hash tuning, GccFunctions *functions,
                        Error *error) {
    if (!built->runnable)
        return true;
    Store *store = builder->baseline->project->store;
    char *list = text_format("hot functions under GCC of " HASH_FORMAT, tuning);
    Strings hot = {0};
    bool done = store_get_list(store, list, &hot, error);
    if (done && !hot.count) {
        done = sample(builder, built, &hot, error);
        if (done)
            done = store_put_list(store, list, &hot, error);
    }
    for (int i = 0; i < hot.count && functions->count < MOST_HOT_FUNCTIONS; i++)
        add_function(builder, built, hot.items[i], functions);
    strings_release(&hot);
    free(list);
    return done;
}
