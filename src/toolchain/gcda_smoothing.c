#include "toolchain/gcda_smoothing.h"

#include "toolchain/gcov.h"
#include "util/hash.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { ENTRY, EXIT };
enum { ON_TREE = 1 << 0, FAKE = 1 << 1 };
enum { FORWARD, BACKWARD };
enum { NONE = -1, START = -2 };

// A loop that never ran gets enough trips to be worth vectorising, but a nest of them must not
// outweigh the code that did run.
enum { TRIPS = 64, MOST_RUNS = 1 << 16, MOST_BLOCKS = 1 << 20 };

typedef struct {
    int ends[2]; // its source and its target
    int next[2]; // the next arc from the same source, and the next to the same target
    unsigned flags;
    bool known;
    int64_t count;
} Arc;

typedef struct {
    Arc *arcs;
    int arc_count, block_count;
    int *first[2]; // for each block, its first arc out and its first arc in
} ArcGraph;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_ARC(name, graph, block, direction)                                                    \
    for (int name = (graph)->first[direction][block]; name != NONE;                                \
         name = (graph)->arcs[name].next[direction])
// NOLINTEND(bugprone-macro-parentheses)

static int *new_numbers(const ArcGraph *graph) {
    int *numbers = memory_new((size_t)graph->block_count, sizeof *numbers);
    for (int i = 0; i < graph->block_count; i++)
        numbers[i] = NONE;
    return numbers;
}

static void add_arc(ArcGraph *graph, uint32_t source, uint32_t target, unsigned flags) {
    if (source >= (uint32_t)graph->block_count || target >= (uint32_t)graph->block_count)
        return;
    *APPEND(graph->arcs, graph->arc_count) =
        (Arc){.ends = {(int)source, (int)target},
              .next = {graph->first[FORWARD][source], graph->first[BACKWARD][target]},
              .flags = flags};
    graph->first[FORWARD][source] = graph->arc_count - 1;
    graph->first[BACKWARD][target] = graph->arc_count - 1;
}

// `notes` is at a function's record. An added arc from the exit to the entry makes every path a
// cycle.
static void read_graph(Gcov notes, ArcGraph *graph) {
    *graph = (ArcGraph){0};
    while (gcov_next(&notes) && notes.tag != GCOV_FUNCTION) {
        if (notes.tag == GCOV_BLOCKS && !graph->block_count) {
            graph->block_count = (int)(gcov_word(&notes, 0) % MOST_BLOCKS);
            graph->first[FORWARD] = new_numbers(graph);
            graph->first[BACKWARD] = new_numbers(graph);
        }
        if (notes.tag != GCOV_ARCS)
            continue;
        for (size_t i = 1; (i + 2) * sizeof(uint32_t) <= notes.size; i += 2)
            add_arc(graph, gcov_word(&notes, 0), gcov_word(&notes, i), gcov_word(&notes, i + 1));
    }
    add_arc(graph, EXIT, ENTRY, ON_TREE);
}

static int64_t flow_through(const ArcGraph *graph, int block, int direction) {
    int64_t flow = 0;
    EACH_ARC (arc, graph, block, direction)
        flow += graph->arcs[arc].count;
    return flow;
}

// As much flow leaves a block as enters it, so the count of a block's only unknown arc follows.
static bool solve_block(ArcGraph *graph, int block) {
    int unknown = NONE, unknown_count = 0, direction_of_unknown = FORWARD;
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        EACH_ARC (arc, graph, block, direction) {
            if (graph->arcs[arc].known)
                continue;
            unknown = arc;
            direction_of_unknown = direction;
            unknown_count++;
        }
    }
    if (unknown_count != 1)
        return false;
    graph->arcs[unknown].count = flow_through(graph, block, !direction_of_unknown) -
                                 flow_through(graph, block, direction_of_unknown);
    graph->arcs[unknown].known = true;
    return true;
}

// GCC counts only the arcs off a spanning tree, and this derives the others. Returns false if the
// counts are not for this graph.
static bool solve(ArcGraph *graph, const Gcov *counts) {
    size_t taken = 0;
    for (int i = 0; i < graph->arc_count; i++) {
        Arc *arc = &graph->arcs[i];
        arc->known = !(arc->flags & ON_TREE);
        arc->count = arc->known ? (int64_t)gcov_count(counts, taken++) : 0;
    }
    for (bool progress = true; progress;) {
        progress = false;
        for (int block = 0; block < graph->block_count; block++) {
            progress |= solve_block(graph, block);
            progress |= solve_block(graph, graph->block_count - 1 - block);
        }
    }
    return graph->arc_count && taken * sizeof(uint64_t) == counts->size;
}

// A fake arc leaves a call that has not returned. Code that can only end that way stays cold.
static bool can_carry(const Arc *arc) {
    return !(arc->flags & FAKE) || arc->count > 0;
}

// Searches the blocks that are `inside`, from `start`. Returns for each block the arc by which the
// shortest path arrives, or NONE. The caller frees the array.
static int *search(const ArcGraph *graph, const bool *inside, int start, int direction) {
    int *arrivals = new_numbers(graph), *queue = new_numbers(graph), queued = 1;
    arrivals[start] = START;
    queue[0] = start;
    for (int i = 0; i < queued; i++) {
        EACH_ARC (arc, graph, queue[i], direction) {
            int next = graph->arcs[arc].ends[!direction];
            if (!inside[next] || arrivals[next] != NONE || !can_carry(&graph->arcs[arc]))
                continue;
            arrivals[next] = arc;
            queue[queued++] = next;
        }
    }
    free(queue);
    return arrivals;
}

typedef struct {
    int *arrivals[2]; // from a header, and to it
} CyclePaths;

static CyclePaths find_paths(const ArcGraph *graph, const bool *inside, int header) {
    return (CyclePaths){.arrivals = {search(graph, inside, header, FORWARD),
                                     search(graph, inside, header, BACKWARD)}};
}

static void paths_release(CyclePaths *paths) {
    free(paths->arrivals[FORWARD]);
    free(paths->arrivals[BACKWARD]);
}

static bool is_on_cycle(const CyclePaths *paths, const Arc *arc) {
    return can_carry(arc) && paths->arrivals[FORWARD][arc->ends[0]] != NONE &&
           paths->arrivals[BACKWARD][arc->ends[1]] != NONE;
}

// Adds counts on the way from the header to the arc, along the arc, and back to the header.
static void add_cycle(ArcGraph *graph, const CyclePaths *paths, Arc *through, int64_t runs) {
    through->count += runs;
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        for (int block = through->ends[direction]; paths->arrivals[direction][block] != START;) {
            Arc *arc = &graph->arcs[paths->arrivals[direction][block]];
            arc->count += runs;
            block = arc->ends[direction];
        }
    }
}

static void fill_loop(ArcGraph *graph, const CyclePaths *paths, int header) {
    int64_t arcs = 0, runs = TRIPS * (1 + flow_through(graph, header, BACKWARD));
    for (int i = 0; i < graph->arc_count; i++)
        arcs += is_on_cycle(paths, &graph->arcs[i]);
    for (int i = 0; arcs && i < graph->arc_count; i++)
        if (is_on_cycle(paths, &graph->arcs[i]))
            add_cycle(graph, paths, &graph->arcs[i],
                      1 + (runs < MOST_RUNS ? runs : MOST_RUNS) / arcs);
}

// A loop's header is nearer to the entry than its other blocks, so going by distance fills the
// outer loops first. Without its header, a loop falls apart into those within it.
static void fill_loops(ArcGraph *graph, bool *unexecuted) {
    bool *queued = memory_new((size_t)graph->block_count, sizeof *queued);
    int *queue = new_numbers(graph), count = 1;
    queue[0] = ENTRY;
    queued[ENTRY] = true;
    for (int i = 0; i < count; i++) {
        if (unexecuted[queue[i]]) {
            CyclePaths paths = find_paths(graph, unexecuted, queue[i]);
            fill_loop(graph, &paths, queue[i]);
            paths_release(&paths);
            unexecuted[queue[i]] = false;
        }
        EACH_ARC (arc, graph, queue[i], FORWARD) {
            int next = graph->arcs[arc].ends[1];
            if (!queued[next])
                queue[count++] = next;
            queued[next] = true;
        }
    }
    free(queue);
    free(queued);
}

// GCC never takes a block for hot that has run only once in each run of the program.
static void fill_blocks(ArcGraph *graph, int64_t program_runs) {
    bool *all = memory_new((size_t)graph->block_count, sizeof *all);
    memset(all, true, (size_t)graph->block_count);
    CyclePaths paths = find_paths(graph, all, ENTRY);
    for (int i = 0; i < graph->arc_count; i++)
        if (!flow_through(graph, graph->arcs[i].ends[1], BACKWARD) &&
            is_on_cycle(&paths, &graph->arcs[i]))
            add_cycle(graph, &paths, &graph->arcs[i], program_runs + 1);
    paths_release(&paths);
    free(all);
}

static void write_counts(const ArcGraph *graph, char *place) {
    for (int i = 0; i < graph->arc_count; i++) {
        uint64_t count = (uint64_t)graph->arcs[i].count;
        const uint32_t halves[] = {(uint32_t)count, (uint32_t)(count >> 32)};
        if (!(graph->arcs[i].flags & ON_TREE))
            place = mempcpy(place, halves, sizeof halves);
    }
}

static void smooth_function(Gcov notes, const Gcov *counts, int64_t program_runs, char *place) {
    ArcGraph graph;
    read_graph(notes, &graph);
    bool *unexecuted = memory_new((size_t)graph.block_count, sizeof *unexecuted);
    if (solve(&graph, counts) && flow_through(&graph, ENTRY, FORWARD) > 0) {
        for (int block = 0; block < graph.block_count; block++)
            unexecuted[block] = !flow_through(&graph, block, BACKWARD);
        fill_blocks(&graph, program_runs);
        fill_loops(&graph, unexecuted);
        write_counts(&graph, place);
    }
    free(unexecuted);
    free(graph.arcs);
    free(graph.first[FORWARD]);
    free(graph.first[BACKWARD]);
}

// A function's key is its identifier and the checksum of its graph.
static Hash key_of_function(const Gcov *gcov) {
    return hash_number(gcov_word(gcov, 0), gcov_word(gcov, 2));
}

// GCC finds a function's counts by its identifier, and guesses for one that has none.
static void forget_function(const Gcov *heading, Buffer *counts) {
    uint32_t unknown = gcov_word(heading, 0) | 1U << 30;
    if (heading->size >= sizeof unknown)
        memcpy(counts->data + heading->at, &unknown, sizeof unknown);
}

void gcda_smooth(Mapping notes, Buffer *counts) {
    Gcov *functions = NULL;
    int count = 0, function = NONE;
    Index by_key = {0};
    for (Gcov gcov = gcov_open(notes, true); gcov_next(&gcov);) {
        if (gcov.tag != GCOV_FUNCTION)
            continue;
        index_put(&by_key, key_of_function(&gcov), count);
        *APPEND(functions, count) = gcov;
    }
    int64_t program_runs = 1;
    Gcov heading = {0};
    for (Gcov gcov = gcov_open((Mapping){counts->data, counts->size}, false); gcov_next(&gcov);) {
        if (gcov.tag == GCOV_SUMMARY)
            program_runs = gcov_word(&gcov, 0);
        if (gcov.tag == GCOV_FUNCTION) {
            function = index_get(&by_key, key_of_function(&gcov));
            heading = gcov;
        }
        if (gcov.tag == GCOV_COUNTS && gcov_total(&gcov) == 0)
            forget_function(&heading, counts);
        if (gcov.tag == GCOV_COUNTS && gcov.size && functions && function != NONE)
            smooth_function(functions[function], &gcov, program_runs, counts->data + gcov.at);
    }
    index_release(&by_key);
    free(functions);
}
