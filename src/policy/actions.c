#include "policy/actions.h"

#include "recipe/pass_order.h"
#include "util/hash.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { HUBS = 3, MOST_WALKS = 34, CLUSTERS = 5 };

const char *const space_names[] = {"poset-manual", "poset-odg", "inst-min", "micomp", NULL};

// Where each job starts. The inliner's comes first.
static const char *const role_starts[] = {
    "sroa.1",                       // memory into registers
    "speculative-execution.1",      // branches
    "aggressive-instcombine.1",     // algebra and tail calls
    "loop-instsimplify.1",          // the shape of loops
    "loop-idiom.1",                 // induction variables, and unrolling in full
    "mldst-motion.1",               // redundancy
    "jump-threading.2",             // what that has made dead
    "memcpyopt.1",                  // stores
    "deadargelim.1",                // globals
    "float2int.1",                  // preparing loops for vectors
    "loop-distribute.1",            // vectors across iterations
    "slp-vectorizer.1",             // vectors within a block
    "loop-unroll.1",                // unrolling
    "alignment-from-assumptions.1", // the last clean-up
    NULL,
};

static void begin_space(Strings *actions) {
    strings_add_each(actions, "", ORDER_ALL, NULL);
}

char *actions_run(const PassOrder *ordering, int first, int last) {
    char *const *places = ordering->places.items;
    return first == last ? text_copy(places[first])
                         : text_format("%s" ORDER_THROUGH "%s", places[first], places[last]);
}

static void add_step(const PassOrder *ordering, const int *places, int count, Strings *actions) {
    Buffer step = {0};
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && places[last + 1] == places[last] + 1)
            last++;
        char *run = actions_run(ordering, places[first], places[last]);
        buffer_format(&step, "%s%s", first ? "," : "", run);
        free(run);
    }
    strings_adopt(actions, buffer_take(&step));
}

void actions_by_cuts(const PassOrder *ordering, const bool *starts, Strings *actions) {
    begin_space(actions);
    for (int first = 0, next = 1; next <= ordering->places.count; next++) {
        if (next < ordering->places.count && !starts[next])
            continue;
        strings_adopt(actions, actions_run(ordering, first, next - 1));
        first = next;
    }
}

void actions_by_role(const PassOrder *ordering, Strings *actions) {
    bool *starts = memory_new((size_t)ordering->places.count, sizeof *starts);
    for (int i = 0; i < ordering->places.count; i++)
        starts[i] = text_among(ordering->places.items[i], role_starts);
    actions_by_cuts(ordering, starts, actions);
    free(starts);
}

// A pass is known by the first place that has it.
static int *passes_at_places(const PassOrder *ordering) {
    char *const *places = ordering->places.items;
    int *passes = memory_new((size_t)ordering->places.count, sizeof *passes);
    for (int i = 0; i < ordering->places.count; i++)
        while (strncmp(places[passes[i]], places[i], strcspn(places[i], ".") + 1) != 0)
            passes[i]++;
    return passes;
}

// The steps of the pipeline that lead from one group of places into another, or into any with -1.
static int links(const int *groups, int count, int one, int other) {
    int found = 0;
    for (int i = 0; i + 1 < count; i++)
        found += (groups[i] == one && (other < 0 || groups[i + 1] == other)) +
                 (groups[i + 1] == one && (other < 0 || groups[i] == other));
    return found;
}

typedef struct {
    const PassOrder *ordering;
    int *passes, count;
    bool *hubs;  // by pass
    int *walk;   // places
    Index known; // walks, by their passes
    Strings *actions;
} Walker;

static void keep_walk(Walker *walker, int length) {
    Hash key = 0;
    for (int i = 0; i < length; i++)
        key = hash_number(key, (uint64_t)walker->passes[walker->walk[i]]);
    if (index_get(&walker->known, key) >= 0 || walker->known.count == MOST_WALKS)
        return;
    index_put(&walker->known, key, 0);
    add_step(walker->ordering, walker->walk, length, walker->actions);
}

static bool has_visited(const Walker *walker, int length, int pass) {
    for (int i = 0; i < length; i++)
        if (walker->passes[walker->walk[i]] == pass)
            return true;
    return false;
}

// Goes on from the walk's last pass. To go on from another place of that pass is a jump.
static void extend_walk(Walker *walker, int length, int jumps) {
    int here = walker->walk[length - 1];
    for (int from = 0; from + 1 < walker->count; from++) {
        int left = jumps - (from != here), next = walker->passes[from + 1];
        if (walker->passes[from] != walker->passes[here] || left < 0)
            continue;
        walker->walk[length] = from + 1;
        if (walker->hubs[next])
            keep_walk(walker, length);
        else if (!has_visited(walker, length, next))
            extend_walk(walker, length + 1, left);
    }
}

// The walks that the pipeline itself takes come first. It starts at no hub, and so its start counts
// as one.
void actions_by_walks(const PassOrder *ordering, Strings *actions) {
    int count = ordering->places.count;
    Walker walker = {ordering,
                     passes_at_places(ordering),
                     count,
                     memory_new((size_t)count, sizeof(bool)),
                     memory_new((size_t)count + 1, sizeof(int)),
                     .actions = actions};
    for (int hubs = 0; hubs < HUBS; hubs++) {
        int best = 0;
        for (int pass = 1; pass < count; pass++)
            if (!walker.hubs[pass] &&
                links(walker.passes, count, pass, -1) > links(walker.passes, count, best, -1))
                best = pass;
        walker.hubs[best] = true;
    }
    begin_space(actions);
    for (int jumps = 0; jumps < 3; jumps++)
        for (int start = 0; start < count; start++) {
            walker.walk[0] = start;
            if (start == 0 || walker.hubs[walker.passes[start]])
                extend_walk(&walker, 1, jumps);
        }
    index_release(&walker.known);
    free(walker.walk);
    free(walker.hubs);
    free(walker.passes);
}

// Joins the two neighbouring groups that have most links between them, for all the links they have.
static void join_closest(int *groups, int count) {
    int kept = 0, gone = 0;
    double closest = 0;
    for (int i = 0; i + 1 < count; i++) {
        int one = groups[i], other = groups[i + 1];
        double closeness = (double)links(groups, count, one, other) /
                           links(groups, count, one, -1) / links(groups, count, other, -1);
        if (one != other && closeness > closest) {
            closest = closeness;
            kept = one < other ? one : other;
            gone = one + other - kept;
        }
    }
    for (int i = 0; i < count; i++)
        groups[i] = groups[i] == gone ? kept : groups[i];
}

void actions_by_clusters(const PassOrder *ordering, Strings *actions) {
    int count = ordering->places.count, left = 0;
    int *groups = passes_at_places(ordering), *places = memory_new((size_t)count, sizeof *places);
    for (int i = 0; i < count; i++)
        left += groups[i] == i;
    for (; left > CLUSTERS; left--)
        join_closest(groups, count);
    begin_space(actions);
    for (int group = 0; group < count; group++) {
        int size = 0;
        for (int i = 0; i < count; i++)
            if (groups[i] == group)
                places[size++] = i;
        if (size)
            add_step(ordering, places, size, actions);
    }
    free(places);
    free(groups);
}
