#include "analysis/inline_search.h"

#include "ir/site.h"
#include "measure/symbols.h"
#include "process/threads.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdlib.h>

enum { MOST_MARKS = 1000 };
// In instructions: the most that inlining a callee everywhere may copy, and the largest that is
// inlined at a single call of several.
enum { MOST_COPIED = 120, SMALL_CALLEE = 30 };

typedef struct {
    const Site *site;
    int *calls; // the indices of the edges that call it
    int call_count;
    double bytes; // in the program as decided so far; 0 if it is inlined everywhere
    int round;    // the last round in which a move has touched it
} GraphNode;

typedef struct {
    const Site *site;
    int caller, callee;
    const char *value;
} Edge;

typedef struct {
    int callee, call; // `call` is -1 for all calls of the callee
    double upside;
    const char *value;
    int *touched; // the nodes whose sizes it changes
    int touched_count;
    int worker; // the worker that tries the move in this round, or -1
    bool done;
} Move;

typedef struct {
    Builder *builder;
    Sites sites;
    GraphNode *nodes;
    Edge *calls;
    Move *moves;
    int node_count, call_count, move_count, marked, round;
    Index by_symbol;
    double overhead; // the bytes that a function takes besides its code, as in unwind tables
    double **trials; // for each worker, the nodes' bytes; NULL if it has built nothing
} Inliner;

static bool is_moved(const Inliner *inliner, const Move *move, int call) {
    return move->call < 0 ? inliner->calls[call].callee == move->callee : move->call == call;
}

static void decide(const Site *call, const char *value, Recipe *recipe) {
    char *knob = text_format("%s.inline", call->name);
    recipe_decide_in(
        recipe, &(Function){.file = call->file, .symbol = call->symbol, .checksum = call->checksum},
        knob, value);
    free(knob);
}

// Builds the decisions so far, together with the worker's moves.
static bool build(const Inliner *inliner, int worker, Buffer *listing, Built *built, Error *error) {
    Recipe recipe;
    builder_empty_recipe(inliner->builder, COMPILER_CLANG, &recipe);
    recipe_decide(&recipe, NULL, KNOB_LEVEL, "z");
    recipe_decide(&recipe, NULL, KNOB_LTO, LTO_WHOLE);
    const char **values = (const char **)memory_new((size_t)inliner->call_count, sizeof *values);
    for (const Move *move = inliner->moves; move < inliner->moves + inliner->move_count; move++)
        for (int i = 0; move->worker == worker && i < inliner->call_count; i++)
            if (is_moved(inliner, move, i))
                values[i] = move->value;
    for (int i = 0; i < inliner->call_count; i++)
        if (values[i] || inliner->calls[i].value)
            decide(inliner->calls[i].site, values[i] ? values[i] : inliner->calls[i].value,
                   &recipe);
    bool done = builder_list_sites(inliner->builder, &recipe, listing, built, error);
    free((void *)values);
    recipe_release(&recipe);
    return done;
}

static double *read_bytes(const Inliner *inliner, const Executable *executable) {
    double *bytes = memory_new((size_t)inliner->node_count, sizeof *bytes);
    for (int i = 0; i < executable->overlay_count; i++) {
        Symbols symbols;
        symbols_read(executable->overlays[i].with, &symbols);
        for (const Symbol *symbol = symbols.items; symbol < symbols.items + symbols.count;
             symbol++) {
            int node = index_get(&inliner->by_symbol, hash_text(0, symbol->name));
            if (node >= 0)
                bytes[node] += (double)symbol->size + inliner->overhead;
        }
        symbols_release(&symbols);
    }
    return bytes;
}

// A site stands several times in the listing if an early pass has copied it.
static void read_graph(Inliner *inliner) {
    const Site *sites = inliner->sites.items, *end = sites + inliner->sites.count;
    Index by_checksum = {0};
    for (const Site *site = sites; site < end; site++) {
        if (!text_equal(site->name, FUNCTION_SITE))
            continue;
        index_put(&by_checksum, site->checksum, inliner->node_count);
        index_put(&inliner->by_symbol, hash_text(0, site->target), inliner->node_count);
        APPEND(inliner->nodes, inliner->node_count)->site = site;
    }
    for (const Site *site = sites; site < end; site++) {
        Edge edge = {.site = site,
                     .caller = index_get(&by_checksum, site->checksum),
                     .callee = index_get(&inliner->by_symbol, hash_text(0, site->target))};
        Hash key = hash_text(site->checksum, site->name);
        if (!text_starts(site->name, "call.") || edge.caller < 0 || edge.callee < 0 ||
            edge.caller == edge.callee || index_get(&by_checksum, key) >= 0)
            continue;
        index_put(&by_checksum, key, 0);
        GraphNode *callee = &inliner->nodes[edge.callee];
        *APPEND(callee->calls, callee->call_count) = inliner->call_count;
        *APPEND(inliner->calls, inliner->call_count) = edge;
    }
    index_release(&by_checksum);
}

static int by_upside(const void *one, const void *other) {
    const Move *a = one, *b = other;
    if (a->upside != b->upside)
        return a->upside < b->upside ? 1 : -1;
    return a->callee != b->callee ? a->callee - b->callee : a->call - b->call;
}

// `copied` is the size of the copies that inlining would add.
static double upside_of_inlining_all(const GraphNode *callee, int copied) {
    if (callee->bytes > 0)
        return 1.0 / (10 + copied);
    return callee->call_count > 1 ? 0.05 : 0.005;
}

// Inlining every call of a function takes that function away, and so comes first.
static void list_moves(Inliner *inliner) {
    for (int i = 0; i < inliner->node_count; i++) {
        const GraphNode *callee = &inliner->nodes[i];
        int calls = callee->call_count, copied = callee->site->size * (calls - 1);
        if (calls && (callee->bytes == 0 || copied <= MOST_COPIED))
            *APPEND(inliner->moves, inliner->move_count) =
                (Move){.callee = i,
                       .call = -1,
                       .upside = upside_of_inlining_all(callee, copied),
                       .worker = -1};
        for (int k = 0;
             calls > 1 && callee->bytes > 0 && callee->site->size <= SMALL_CALLEE && k < calls; k++)
            *APPEND(inliner->moves, inliner->move_count) =
                (Move){.callee = i,
                       .call = callee->calls[k],
                       .upside = 0.01 / callee->site->size,
                       .worker = -1};
    }
    if (inliner->move_count)
        qsort(inliner->moves, (size_t)inliner->move_count, sizeof(Move), by_upside);
}

// A change to an inlined function changes the sizes of its callers.
static void touch(const Inliner *inliner, Move *move, int index) {
    const GraphNode *node = &inliner->nodes[index];
    for (int i = 0; i < move->touched_count; i++)
        if (move->touched[i] == index)
            return;
    *APPEND(move->touched, move->touched_count) = index;
    for (int i = 0; i < node->call_count; i++) {
        const Edge *call = &inliner->calls[node->calls[i]];
        if (node->bytes == 0 || text_equal(call->value, "on"))
            touch(inliner, move, call->caller);
    }
}

// Takes the nodes that the move touches for this round, unless another has one of them.
static bool reserve(Inliner *inliner, Move *move) {
    const GraphNode *callee = &inliner->nodes[move->callee];
    move->touched_count = 0;
    move->value = callee->bytes > 0 ? "on" : "off";
    if (move->call < 0)
        touch(inliner, move, move->callee);
    for (int i = 0; i < callee->call_count; i++)
        if (is_moved(inliner, move, callee->calls[i]))
            touch(inliner, move, inliner->calls[callee->calls[i]].caller);
    bool is_free = callee->round != inliner->round;
    for (int i = 0; i < move->touched_count; i++)
        is_free = is_free && inliner->nodes[move->touched[i]].round != inliner->round;
    for (int i = 0; is_free && i < move->touched_count; i++)
        inliner->nodes[move->touched[i]].round = inliner->round;
    return is_free;
}

// The moves of one worker touch no node in common. Those of different workers may.
static bool assign_moves(Inliner *inliner) {
    bool any = false;
    for (int worker = 0; worker < inliner->builder->workers; worker++) {
        inliner->round++;
        for (Move *move = inliner->moves; move < inliner->moves + inliner->move_count; move++) {
            move->done |= move->call >= 0 && inliner->nodes[move->callee].bytes == 0;
            if (!move->done && move->worker < 0 && reserve(inliner, move))
                move->worker = worker;
            any |= move->worker >= 0;
        }
    }
    return any;
}

static bool try_moves(void *context, int worker, Error *error) {
    Inliner *inliner = context;
    Buffer listing = {0};
    Built built = {0};
    bool done = build(inliner, worker, &listing, &built, error);
    inliner->trials[worker] = done && built.runnable ? read_bytes(inliner, built.runnable) : NULL;
    buffer_release(&listing);
    return done;
}

// A move whose nodes another worker's has just changed is tried again.
static void apply_if_smaller(Inliner *inliner, Move *move) {
    const double *bytes = inliner->trials[move->worker];
    double saved = 0;
    move->worker = -1;
    for (int i = 0; bytes && i < move->touched_count; i++) {
        if (inliner->nodes[move->touched[i]].round == inliner->round)
            return;
        saved += inliner->nodes[move->touched[i]].bytes - bytes[move->touched[i]];
    }
    move->done = true;
    int marks = move->call < 0 ? inliner->nodes[move->callee].call_count : 1;
    if (!bytes || saved < 1 || inliner->marked + marks > MOST_MARKS)
        return;
    inliner->marked += marks;
    for (int i = 0; i < inliner->call_count; i++)
        if (is_moved(inliner, move, i))
            inliner->calls[i].value = move->value;
    for (int i = 0; i < move->touched_count; i++) {
        inliner->nodes[move->touched[i]].bytes = bytes[move->touched[i]];
        inliner->nodes[move->touched[i]].round = inliner->round;
    }
}

static bool run_round(Inliner *inliner, Error *error) {
    bool done = workers_run(inliner->builder->workers, try_moves, inliner, error);
    inliner->round++;
    for (int i = 0; done && i < inliner->move_count; i++)
        if (inliner->moves[i].worker >= 0)
            apply_if_smaller(inliner, &inliner->moves[i]);
    for (int i = 0; i < inliner->builder->workers; i++) {
        free(inliner->trials[i]);
        inliner->trials[i] = NULL;
    }
    return done;
}

static bool build_first(void *context, int worker, Error *error) {
    Inliner *inliner = context;
    Buffer listing = {0};
    Built built = {0};
    // Only one of the workers that share the build is given its listing.
    bool done = build(&(Inliner){.builder = inliner->builder}, worker, &listing, &built, error);
    if (done && built.runnable && listing.size &&
        !__atomic_fetch_add(&inliner->round, 1, __ATOMIC_RELAXED)) {
        const Executable *executable = built.runnable;
        sites_parse(listing.data, &inliner->sites);
        read_graph(inliner);
        inliner->overhead = elf_size_unwinding(executable->overlays[0].with);
        double *bytes = read_bytes(inliner, executable);
        for (int i = 0; i < inliner->node_count; i++)
            inliner->nodes[i].bytes = bytes[i];
        free(bytes);
    }
    buffer_release(&listing);
    return done;
}

static void release(Inliner *inliner) {
    for (int i = 0; i < inliner->node_count; i++)
        free(inliner->nodes[i].calls);
    for (int i = 0; i < inliner->move_count; i++)
        free(inliner->moves[i].touched);
    free(inliner->nodes);
    free(inliner->calls);
    free(inliner->moves);
    free((void *)inliner->trials);
    index_release(&inliner->by_symbol);
    sites_release(&inliner->sites);
}

// Adds each decision as a site, with its value in place of the target.
static bool search_calls(Builder *builder, int rounds, Buffer *decided, Error *error) {
    Inliner inliner = {.builder = builder,
                       .trials = (double **)memory_new((size_t)builder->workers, sizeof(double *))};
    bool done = workers_run(builder->workers, build_first, &inliner, error);
    list_moves(&inliner);
    for (; done && rounds > 0 && assign_moves(&inliner); rounds--)
        done = run_round(&inliner, error);
    for (const Edge *call = inliner.calls; call < inliner.calls + inliner.call_count; call++) {
        Site site = *call->site;
        site.target = (char *)call->value;
        if (call->value)
            site_print(&site, decided);
    }
    release(&inliner);
    return done || error->kind == ERROR_DEADLINE;
}

bool inline_search_run(Builder *builder, Hash tuning, int rounds, Recipe *marks, Error *error) {
    Store *store = builder->baseline->project->store;
    char *name = text_format("calls of " HASH_FORMAT " in %d rounds, %.0f s", tuning, rounds,
                             builder->baseline->request->budget);
    Strings kept = {0};
    bool done = store_get_list(store, name, &kept, error);
    if (done && !kept.count) {
        Buffer decided = {0};
        progress_phase("deciding on inlining, call by call");
        done = search_calls(builder, rounds, &decided, error);
        strings_adopt(&kept, buffer_take(&decided));
        if (done)
            done = store_put_list(store, name, &kept, error);
    }
    Sites sites = {0};
    sites_parse(kept.count ? kept.items[0] : "", &sites);
    for (int i = 0; i < sites.count; i++)
        decide(&sites.items[i], sites.items[i].target, marks);
    sites_release(&sites);
    strings_release(&kept);
    free(name);
    return done;
}
