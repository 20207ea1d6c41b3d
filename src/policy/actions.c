#include "policy/actions.h"

#include "recipe/pass_order.h"
#include "util/hash.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { HUBS = 3, MOST_WALKS = 34, CLUSTERS = 5 };

const char *const space_names[] = {"poset-manual", "poset-odg", "inst-min", "micomp", NULL};

// The pass with which each job starts. The first job, the inliner's, needs no entry.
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

char *actions_run(const PassOrder *pass_order, int first, int last) {
    char *const *places = pass_order->places.items;
    return first == last ? text_copy(places[first])
                         : text_format("%s" ORDER_THROUGH "%s", places[first], places[last]);
}

static void add_step(const PassOrder *pass_order, const int *places, int count, Strings *actions) {
    Buffer step = {0};
    for (int first = 0; first < count;) {
        int last = first;
        while (last + 1 < count && places[last + 1] == places[last] + 1)
            last++;
        char *run = actions_run(pass_order, places[first], places[last]);
        buffer_format(&step, "%s%s", first ? "," : "", run);
        free(run);
        first = last + 1;
    }
    strings_adopt(actions, buffer_take(&step));
}

void actions_by_cuts(const PassOrder *pass_order, const bool *starts, Strings *actions) {
    begin_space(actions);
    for (int first = 0, next = 1; next <= pass_order->places.count; next++) {
        if (next < pass_order->places.count && !starts[next])
            continue;
        strings_adopt(actions, actions_run(pass_order, first, next - 1));
        first = next;
    }
}

void actions_by_role(const PassOrder *pass_order, Strings *actions) {
    bool *starts = memory_new((size_t)pass_order->places.count, sizeof *starts);
    for (int i = 0; i < pass_order->places.count; i++)
        starts[i] = text_among(pass_order->places.items[i], role_starts);
    actions_by_cuts(pass_order, starts, actions);
    free(starts);
}

// Returns the pass at each place. A pass is identified by the first place that has it.
static int *passes_at_places(const PassOrder *pass_order) {
    char *const *places = pass_order->places.items;
    int *passes = memory_new((size_t)pass_order->places.count, sizeof *passes);
    for (int i = 0; i < pass_order->places.count; i++)
        while (strncmp(places[passes[i]], places[i], strcspn(places[i], ".") + 1) != 0)
            passes[i]++;
    return passes;
}

// Counts the adjacent places of which one is in the group `one` and the other in `other`, or in any
// group if `other` is -1.
static int count_links(const int *groups, int count, int one, int other) {
    int found = 0;
    for (int i = 0; i + 1 < count; i++)
        found += (groups[i] == one && (other < 0 || groups[i + 1] == other)) +
                 (groups[i + 1] == one && (other < 0 || groups[i] == other));
    return found;
}

typedef struct {
    const PassOrder *pass_order;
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
    add_step(walker->pass_order, walker->walk, length, walker->actions);
}

static bool has_visited(const Walker *walker, int length, int pass) {
    for (int i = 0; i < length; i++)
        if (walker->passes[walker->walk[i]] == pass)
            return true;
    return false;
}

// Extends the walk from its last pass. Going on from another place of that pass uses up a jump.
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

// The walks that the pipeline itself takes come first. The start of the pipeline is not a hub, but
// walks start there too.
void actions_by_walks(const PassOrder *pass_order, Strings *actions) {
    int count = pass_order->places.count;
    Walker walker = {.pass_order = pass_order,
                     .passes = passes_at_places(pass_order),
                     .count = count,
                     .hubs = memory_new((size_t)count, sizeof(bool)),
                     .walk = memory_new((size_t)count + 1, sizeof(int)),
                     .actions = actions};
    for (int hubs = 0; hubs < HUBS; hubs++) {
        int best = 0;
        for (int pass = 1; pass < count; pass++)
            if (!walker.hubs[pass] && count_links(walker.passes, count, pass, -1) >
                                          count_links(walker.passes, count, best, -1))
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

// Joins the two neighbouring groups that have the most links between them, relative to all their
// links.
static void join_closest(int *groups, int count) {
    int kept = 0, merged = 0;
    double closest = 0;
    for (int i = 0; i + 1 < count; i++) {
        int one = groups[i], other = groups[i + 1];
        double closeness = (double)count_links(groups, count, one, other) /
                           count_links(groups, count, one, -1) /
                           count_links(groups, count, other, -1);
        if (one != other && closeness > closest) {
            closest = closeness;
            kept = one < other ? one : other;
            merged = one + other - kept;
        }
    }
    for (int i = 0; i < count; i++)
        if (groups[i] == merged)
            groups[i] = kept;
}

void actions_by_clusters(const PassOrder *pass_order, Strings *actions) {
    int count = pass_order->places.count, left = 0;
    int *groups = passes_at_places(pass_order), *places = memory_new((size_t)count, sizeof *places);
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
            add_step(pass_order, places, size, actions);
    }
    free(places);
    free(groups);
}
