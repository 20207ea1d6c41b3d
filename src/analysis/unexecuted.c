#include "analysis/unexecuted.h"

#include "measure/symbols.h"
#include "toolchain/gcda.h"
#include "util/path.h"
#include "util/progress.h"

// Whatever stays out of LTO keeps it from seeing all callers, so a small saving is not taken.
static const double least_share = 0.25;
enum { LEAST_SOURCES = 4 };

// The other compiler gets only the sources with this share of the profile's counts.
static const double least_share_for_other = 0.001;

static void add_run(const SymbolShares *spots, Index *names) {
    for (const SymbolShare *spot = spots->items; spot < spots->items + spots->count; spot++)
        if (spot->share > 0)
            index_put(names, hash_text(0, spot->symbol), 0);
}

// A source without functions stays in, since LTO can fold its tables into their users.
static bool is_needed(Builder *builder, int index, const Profile *of_gcc, const Index *run) {
    const Node *node = &builder->baseline->recording.nodes[index];
    const char *object = builder_object(builder, index);
    Symbols symbols = {0};
    if (object)
        symbols_read(object, &symbols);
    bool needed =
        !symbols.count || index_get(run, hash_text(0, path_base(node->name))) >= 0 ||
        (of_gcc->path && gcda_total(of_gcc->path, gcda_key(node->name, node->call.flags)) > 0);
    for (int i = 0; !needed && i < symbols.count; i++)
        needed = index_get(run, hash_text(0, symbols.items[i].name)) >= 0;
    symbols_release(&symbols);
    return needed;
}

static bool is_source(const Node *node) {
    return node->name && !node->call.links;
}

static Unexecuted list_others(const Builder *builder, const Index *needed) {
    const Recording *recording = &builder->baseline->recording;
    Unexecuted unexecuted = {0};
    double all = 0;
    for (int i = 0; i < recording->count; i++) {
        if (!is_source(&recording->nodes[i]))
            continue;
        Hash name = hash_text(0, recording->nodes[i].name);
        double work = builder->replays ? builder->replay.baseline_seconds[i] : 1;
        all += work;
        if (index_get(needed, name) >= 0)
            continue;
        unexecuted.count += index_get(&unexecuted.names, name) < 0;
        unexecuted.share += work;
        index_put(&unexecuted.names, name, 0);
    }
    unexecuted.share = all > 0 ? unexecuted.share / all : 0;
    return unexecuted;
}

bool unexecuted_find(Builder *builder, const Profile profiles[COMPILER_COUNT],
                     const HotFiles *hot_files, const Recipes *earlier, Error *error) {
    const Recording *recording = &builder->baseline->recording;
    // Under the user's own LTO such a source is intermediate code that honecc's LTO cannot take.
    if ((!profiles[COMPILER_CLANG].path && !profiles[COMPILER_GCC].path) ||
        builder->sample->call.own_lto)
        return true;
    SymbolShares counted = {0};
    Index run = {0}, needed = {0};
    bool done = true;
    if (profiles[COMPILER_CLANG].path)
        done = profile_count_functions(builder, &profiles[COMPILER_CLANG], &counted, error);
    add_run(&counted, &run);
    // A process that ends by _exit() or a signal is sampled, but not counted.
    add_run(&hot_files->spots, &run);
    for (int i = 0; i < recording->count; i++)
        if (is_source(&recording->nodes[i]) && is_needed(builder, i, &profiles[COMPILER_GCC], &run))
            index_put(&needed, hash_text(0, recording->nodes[i].name), 0);
    for (int i = 0; i < earlier->count; i++)
        for (int k = 0; k < earlier->items[i].source_count; k++)
            index_put(&needed, hash_text(0, earlier->items[i].sources[k].name), 0);
    Unexecuted unexecuted = list_others(builder, &needed);
    if (done && unexecuted.count >= LEAST_SOURCES && unexecuted.share >= least_share &&
        unexecuted.count < builder->blank.source_count) {
        builder->unexecuted = unexecuted;
        progress_note("the workload runs nothing of %d of the %d sources, which stay as they are",
                      unexecuted.count, builder->blank.source_count);
    } else {
        index_release(&unexecuted.names);
    }
    index_release(&needed);
    index_release(&run);
    symbol_shares_release(&counted);
    return done;
}

static double counts_of(const Profile *of_gcc, const Node *node) {
    return is_source(node) ? gcda_total(of_gcc->path, gcda_key(node->name, node->call.flags)) : 0;
}

static bool has_functions(Builder *builder, int index) {
    const char *object = builder_object(builder, index);
    Symbols symbols = {0};
    if (object)
        symbols_read(object, &symbols);
    bool has = symbols.count > 0;
    symbols_release(&symbols);
    return has;
}

void unexecuted_keep_from_other(Builder *builder, const Profile *of_gcc) {
    const Recording *recording = &builder->baseline->recording;
    if (!of_gcc->path || !builder->offers[COMPILER_CLANG])
        return;
    double all = 0;
    for (int i = 0; i < recording->count; i++)
        all += counts_of(of_gcc, &recording->nodes[i]);
    Index busy = {0};
    for (int i = 0; i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        if (is_source(node) &&
            (counts_of(of_gcc, node) >= least_share_for_other * all || !has_functions(builder, i)))
            index_put(&busy, hash_text(0, node->name), 0);
    }
    Unexecuted kept = list_others(builder, &busy);
    builder->kept_from_other = kept.names;
    if (kept.count)
        progress_note(
            "the workload hardly runs %d of the %d sources, which stay with your own compiler",
            kept.count, builder->blank.source_count);
    index_release(&busy);
}
