#include "program/unrun.h"

#include "base/path.h"
#include "base/progress.h"
#include "compile/counts.h"
#include "measure/symbols.h"

// Whatever stays out of LTO keeps it from seeing all callers, so a small saving is not taken.
static const double least_share = 0.25;
enum { LEAST_SOURCES = 4 };

// Of the profile's counts.
static const double least_share_for_other = 0.001;

static void add_run(const Spots *spots, Index *names) {
    for (const Spot *spot = spots->items; spot < spots->items + spots->count; spot++)
        if (spot->share > 0)
            index_put(names, hash_text(0, spot->symbol), 0);
}

// A source without functions stays in, since LTO can fold its tables into their users.
static bool is_needed(Factory *factory, int index, const Profile *of_gcc, const Index *run) {
    const Node *node = &factory->baseline->recording.nodes[index];
    const char *object = factory_object(factory, index);
    Symbols symbols = {0};
    if (object)
        symbols_read(object, &symbols);
    bool needed =
        !symbols.count || index_get(run, hash_text(0, path_base(node->name))) >= 0 ||
        (of_gcc->path && counts_total(of_gcc->path, counts_key(node->name, node->call.flags)) > 0);
    for (int i = 0; !needed && i < symbols.count; i++)
        needed = index_get(run, hash_text(0, symbols.items[i].name)) >= 0;
    symbols_release(&symbols);
    return needed;
}

static bool is_source(const Node *node) {
    return node->name && !node->call.links;
}

static Unrun list_others(const Factory *factory, const Index *needed) {
    const Recording *recording = &factory->baseline->recording;
    Unrun unrun = {0};
    double all = 0;
    for (int i = 0; i < recording->count; i++) {
        if (!is_source(&recording->nodes[i]))
            continue;
        Hash name = hash_text(0, recording->nodes[i].name);
        double work = factory->replays ? factory->replay.baseline_seconds[i] : 1;
        all += work;
        if (index_get(needed, name) >= 0)
            continue;
        unrun.count += index_get(&unrun.names, name) < 0;
        unrun.share += work;
        index_put(&unrun.names, name, 0);
    }
    unrun.share = all > 0 ? unrun.share / all : 0;
    return unrun;
}

bool unrun_find(Factory *factory, const Profile profiles[FAMILY_COUNT], const Heat *heat,
                const Recipes *earlier, Error *error) {
    const Recording *recording = &factory->baseline->recording;
    // Under the user's own LTO such a source is intermediate code that honecc's LTO cannot take.
    if ((!profiles[FAMILY_CLANG].path && !profiles[FAMILY_GCC].path) ||
        factory->sample->call.own_lto)
        return true;
    Spots counted = {0};
    Index run = {0}, needed = {0};
    bool done = !profiles[FAMILY_CLANG].path ||
                profile_count_functions(factory, &profiles[FAMILY_CLANG], &counted, error);
    add_run(&counted, &run);
    // A process that ends by _exit() or a signal is sampled, but not counted.
    add_run(&heat->spots, &run);
    for (int i = 0; i < recording->count; i++)
        if (is_source(&recording->nodes[i]) && is_needed(factory, i, &profiles[FAMILY_GCC], &run))
            index_put(&needed, hash_text(0, recording->nodes[i].name), 0);
    for (int i = 0; i < earlier->count; i++)
        for (int k = 0; k < earlier->items[i].source_count; k++)
            index_put(&needed, hash_text(0, earlier->items[i].sources[k].name), 0);
    Unrun unrun = list_others(factory, &needed);
    if (done && unrun.count >= LEAST_SOURCES && unrun.share >= least_share &&
        unrun.count < factory->blank.source_count) {
        factory->unrun = unrun;
        progress_note("the workload runs nothing of %d of the %d sources, which stay as they are",
                      unrun.count, factory->blank.source_count);
    } else {
        index_release(&unrun.names);
    }
    index_release(&needed);
    index_release(&run);
    spots_release(&counted);
    return done;
}

static double counts_of(const Profile *of_gcc, const Node *node) {
    return is_source(node) ? counts_total(of_gcc->path, counts_key(node->name, node->call.flags))
                           : 0;
}

static bool has_functions(Factory *factory, int index) {
    const char *object = factory_object(factory, index);
    Symbols symbols = {0};
    if (object)
        symbols_read(object, &symbols);
    bool has = symbols.count > 0;
    symbols_release(&symbols);
    return has;
}

void unrun_keep_from_other(Factory *factory, const Profile *of_gcc) {
    const Recording *recording = &factory->baseline->recording;
    if (!of_gcc->path || !factory->offers[FAMILY_CLANG])
        return;
    double all = 0;
    for (int i = 0; i < recording->count; i++)
        all += counts_of(of_gcc, &recording->nodes[i]);
    Index busy = {0};
    for (int i = 0; i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        if (is_source(node) &&
            (counts_of(of_gcc, node) >= least_share_for_other * all || !has_functions(factory, i)))
            index_put(&busy, hash_text(0, node->name), 0);
    }
    Unrun kept = list_others(factory, &busy);
    factory->kept_from_other = kept.names;
    if (kept.count)
        progress_note(
            "the workload hardly runs %d of the %d sources, which stay with your own compiler",
            kept.count, factory->blank.source_count);
    index_release(&busy);
}
