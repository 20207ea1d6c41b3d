#include "program/heat.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/progress.h"
#include "compile/counts.h"
#include "measure/sampler.h"
#include "measure/symbols.h"

#include <stdlib.h>

static const double least_hot_share = 0.05;

// Maps to its node each function's symbol, and each source's base name, by which a profile knows a
// static function.
static void index_owners(Factory *factory, Index *owners) {
    const Recording *recording = &factory->baseline->recording;
    for (int node = 0; node < recording->count; node++) {
        const char *object = factory_object(factory, node);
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
            weights[i] = counts_total(profile->path, counts_key(node->name, node->call.flags));
    }
}

static double share_out(const Spots *spots, const Index *owners, double *weights) {
    double total = 0;
    for (int i = 0; i < spots->count; i++) {
        int owner = index_get(owners, hash_text(0, spots->items[i].symbol));
        if (owner >= 0)
            weights[owner] += spots->items[i].share;
        total += owner >= 0 ? spots->items[i].share : 0;
    }
    return total;
}

static void choose_hot(const Recording *recording, double *weights, Heat *heat) {
    double total = 0;
    for (int i = 0; i < recording->count; i++)
        total += weights[i];
    for (int i = 0; total > 0 && i < recording->count; i++)
        if (recording->nodes[i].name && !recording->nodes[i].call.links)
            *APPEND(heat->all, heat->all_count) =
                (HotFile){recording->nodes[i].name, weights[i] / total};
    while (heat->count < MOST_HOT_FILES) {
        int hottest = 0;
        for (int i = 0; i < recording->count; i++)
            hottest = weights[i] > weights[hottest] ? i : hottest;
        if (weights[hottest] <= least_hot_share * total)
            return;
        heat->files[heat->count++] =
            (HotFile){recording->nodes[hottest].name, weights[hottest] / total};
        weights[hottest] = 0;
    }
}

static void announce(const Heat *heat) {
    Buffer text = {0};
    for (int i = 0; i < heat->count; i++)
        buffer_format(&text, "%s%s %.0f%%", i ? ", " : "", heat->files[i].name,
                      100 * heat->files[i].share);
    if (text.size)
        progress_note("hot files: %s (%s)", text.data, heat->sampled ? "sampled" : "counted");
    buffer_release(&text);
}

bool heat_find(Factory *factory, const Profile profiles[FAMILY_COUNT], Heat *heat, Error *error) {
    const Baseline *baseline = factory->baseline;
    *heat = (Heat){0};
    if (baseline->request->workloads.untimed)
        return true;
    Index owners = {0};
    Spots spots = {0};
    double *weights = memory_new((size_t)baseline->recording.count, sizeof *weights);
    index_owners(factory, &owners);
    bool found = sampler_run(&baseline->arena, &baseline->contender, &heat->spots, error);
    heat->sampled = share_out(&heat->spots, &owners, weights) > 0;
    if (found && !heat->sampled && profiles[FAMILY_CLANG].path) {
        found = profile_count_functions(factory, &profiles[FAMILY_CLANG], &spots, error);
        share_out(&spots, &owners, weights);
    } else if (!heat->sampled && profiles[FAMILY_GCC].path) {
        count_by_gcc(&baseline->recording, &profiles[FAMILY_GCC], weights);
    }
    choose_hot(&baseline->recording, weights, heat);
    announce(heat);
    free(weights);
    spots_release(&spots);
    index_release(&owners);
    return found;
}

void heat_release(Heat *heat) {
    spots_release(&heat->spots);
    free(heat->all);
}
