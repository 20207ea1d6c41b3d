#include "analysis/hot_files.h"

#include "measure/symbols.h"
#include "toolchain/gcda.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"
#include "workload/sampler.h"

#include <stdlib.h>

static const double least_hot_share = 0.05;

// Maps each function's symbol to its node. Each source's base name is mapped too, since a profile
// names a static function by that.
static void index_owners(Builder *builder, Index *owners) {
    const Recording *recording = &builder->baseline->recording;
    for (int node = 0; node < recording->count; node++) {
        const char *object = builder_object(builder, node);
        if (!object)
            continue;
        Symbols symbols;
        symbols_read(object, &symbols);
        for (int i = 0; i < symbols.count; i++)
            index_put(owners, hash_text(0, symbols.items[i].name), node);
        index_put(owners, hash_text(0, path_base(recording->nodes[node].name)), node);
        symbols_release(&symbols);
    }
}

static void count_by_gcc(const Recording *recording, const Profile *profile, double *weights) {
    for (int i = 0; i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        if (node->name && !node->call.links)
            weights[i] = gcda_total(profile->path, gcda_key(node->name, node->call.flags));
    }
}

static double add_to_owners(const SymbolShares *spots, const Index *owners, double *weights) {
    double total = 0;
    for (int i = 0; i < spots->count; i++) {
        int owner = index_get(owners, hash_text(0, spots->items[i].symbol));
        if (owner < 0)
            continue;
        weights[owner] += spots->items[i].share;
        total += spots->items[i].share;
    }
    return total;
}

static void choose_hot(const Recording *recording, double *weights, HotFiles *hot_files) {
    double total = 0;
    for (int i = 0; i < recording->count; i++)
        total += weights[i];
    for (int i = 0; total > 0 && i < recording->count; i++)
        if (recording->nodes[i].name && !recording->nodes[i].call.links)
            *APPEND(hot_files->all, hot_files->all_count) =
                (HotFile){.name = recording->nodes[i].name, .share = weights[i] / total};
    while (hot_files->count < MOST_HOT_FILES) {
        int hottest = 0;
        for (int i = 0; i < recording->count; i++)
            if (weights[i] > weights[hottest])
                hottest = i;
        if (weights[hottest] <= least_hot_share * total)
            return;
        hot_files->files[hot_files->count++] =
            (HotFile){.name = recording->nodes[hottest].name, .share = weights[hottest] / total};
        weights[hottest] = 0;
    }
}

static void announce(const HotFiles *hot_files) {
    Buffer text = {0};
    for (int i = 0; i < hot_files->count; i++)
        buffer_format(&text, "%s%s %.0f%%", i ? ", " : "", hot_files->files[i].name,
                      100 * hot_files->files[i].share);
    if (text.size)
        progress_note("hot files: %s (%s)", text.data, hot_files->sampled ? "sampled" : "counted");
    buffer_release(&text);
}

bool hot_files_find(Builder *builder, const Samples *samples,
                    const Profile profiles[COMPILER_COUNT], HotFiles *hot_files, Error *error) {
    const Baseline *baseline = builder->baseline;
    *hot_files = (HotFiles){0};
    if (baseline->request->workloads.untimed)
        return true;
    Index owners = {0};
    SymbolShares spots = {0};
    double *weights = memory_new((size_t)baseline->recording.count, sizeof *weights);
    index_owners(builder, &owners);
    samples_find_functions(samples, &hot_files->spots);
    bool found = true;
    hot_files->sampled = add_to_owners(&hot_files->spots, &owners, weights) > 0;
    if (!hot_files->sampled && profiles[COMPILER_CLANG].path) {
        found = profile_count_functions(builder, &profiles[COMPILER_CLANG], &spots, error);
        add_to_owners(&spots, &owners, weights);
    } else if (!hot_files->sampled && profiles[COMPILER_GCC].path) {
        count_by_gcc(&baseline->recording, &profiles[COMPILER_GCC], weights);
    }
    choose_hot(&baseline->recording, weights, hot_files);
    announce(hot_files);
    free(weights);
    symbol_shares_release(&spots);
    index_release(&owners);
    return found;
}

void hot_files_release(HotFiles *hot_files) {
    symbol_shares_release(&hot_files->spots);
    free(hot_files->all);
    *hot_files = (HotFiles){0};
}
