#include "analysis/inline_search.h"

#include "measure/elf_size.h"
#include "process/threads.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"
#include "util/random.h"

#include <stdlib.h>

enum { MOST_MARKS = 1000 };
// In instructions: the most that inlining a callee everywhere may copy, and the largest that is
// inlined at a single call of several.
enum { MOST_COPIED = 400, SMALL_CALLEE = 60 };

// In bytes. A change that is expected to save less is not worth a place in a build.
static const double least_upside = 0.1;

typedef struct {
    const Site *site;
    int *calls; // the indices of the edges that call it
    int call_count;
    int loops, own_calls;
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
    InlineChange change;
    double upside;
    const char *value;
    int *touched; // the nodes whose sizes it changes
    int touched_count;
    int worker; // the worker that tries the move in this round, or -1
    bool done;
} Move;

typedef struct {
    const MarkSearch *search;
    int workers, rounds;
    InlineChanges *measured; // NULL unless the changes are only to be measured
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

// Builds the decisions so far, together with the worker's moves.
static bool build(const Inliner *inliner, int worker, Buffer *listing, Built *built, Error *error) {
    Recipe recipe;
    size_marks_recipe(inliner->search, &recipe);
    const char **values = (const char **)memory_new((size_t)inliner->call_count, sizeof *values);
    for (const Move *move = inliner->moves; move < inliner->moves + inliner->move_count; move++)
        for (int i = 0; move->worker == worker && i < inliner->call_count; i++)
            if (is_moved(inliner, move, i))
                values[i] = move->value;
    for (int i = 0; i < inliner->call_count; i++)
        if (values[i] || inliner->calls[i].value)
            size_marks_decide(inliner->calls[i].site,
                              values[i] ? values[i] : inliner->calls[i].value, &recipe);
    bool done = builder_list_sites(inliner->search->builder, &recipe, listing, built, error);
    free((void *)values);
    recipe_release(&recipe);
    return done;
}

static double *read_bytes(const Inliner *inliner, const Executable *executable) {
    return size_marks_read_bytes(executable, &inliner->by_symbol, inliner->node_count,
                                 inliner->overhead);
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
        if (edge.caller < 0 || index_get(&by_checksum, key) >= 0)
            continue;
        index_put(&by_checksum, key, 0);
        bool is_call = text_starts(site->name, "call.");
        inliner->nodes[edge.caller].own_calls += is_call;
        inliner->nodes[edge.caller].loops += text_starts(site->name, "loop.");
        if (!is_call || edge.callee < 0 || edge.caller == edge.callee)
            continue;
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

static int copied_by_inlining(const GraphNode *callee) {
    return callee->site->size * (callee->call_count - !callee->site->kept);
}

static void add_move(Inliner *inliner, int index, int call) {
    const GraphNode *callee = &inliner->nodes[index];
    Move *move = APPEND(inliner->moves, inliner->move_count);
    *move = (Move){.callee = index,
                   .call = call,
                   .worker = -1,
                   .change.features = {[INLINE_ALL_CALLS] = call < 0,
                                       [INLINE_CALLEE_BYTES] = (float)callee->bytes,
                                       [INLINE_CALLEE_SIZE] = (float)callee->site->size,
                                       [INLINE_CALLEE_LOOPS] = (float)callee->loops,
                                       [INLINE_CALLEE_CALLS] = (float)callee->own_calls,
                                       [INLINE_CALLEE_KEPT] = callee->site->kept,
                                       [INLINE_CALLS] = (float)callee->call_count,
                                       [INLINE_COPIED] = (float)copied_by_inlining(callee)}};
    int count = call < 0 ? callee->call_count : 1;
    float *features = move->change.features;
    for (int i = 0; i < count; i++) {
        const Edge *edge = &inliner->calls[call < 0 ? callee->calls[i] : call];
        features[INLINE_ARGUMENTS] = (float)edge->site->arguments;
        features[INLINE_CONSTANTS] += (float)edge->site->constants / (float)count;
        features[INLINE_CALLER_BYTES] += (float)inliner->nodes[edge->caller].bytes / (float)count;
    }
}

static void list_moves(Inliner *inliner) {
    for (int i = 0; i < inliner->node_count; i++) {
        const GraphNode *callee = &inliner->nodes[i];
        int calls = callee->call_count;
        if (calls && (callee->bytes == 0 || copied_by_inlining(callee) <= MOST_COPIED))
            add_move(inliner, i, -1);
        bool is_small = callee->bytes > 0 && callee->site->size <= SMALL_CALLEE;
        for (int k = 0; calls > 1 && is_small && k < calls; k++)
            add_move(inliner, i, callee->calls[k]);
    }
}

static bool predict_upsides(Inliner *inliner, Error *error) {
    InlineChanges known = {0}, changes = {0};
    for (int i = 0; i < inliner->move_count; i++)
        *APPEND(changes.items, changes.count) = inliner->moves[i].change;
    char *path = path_of_model("inlining.json");
    bool done = inline_changes_load(path, &known, error);
    if (done)
        done = inline_policy_predict(&known, &changes, error);
    for (int i = 0; i < changes.count; i++) {
        inliner->moves[i].upside = changes.items[i].saved;
        inliner->moves[i].done = changes.items[i].saved < least_upside;
    }
    free(path);
    free(changes.items);
    free(known.items);
    return done;
}

// A change to all calls touches more functions, and would seldom get its turn.
static void draw_upsides(Inliner *inliner) {
    Random random = {.state = 1};
    for (int i = 0; i < inliner->move_count; i++)
        inliner->moves[i].upside = random_unit(&random) + (inliner->moves[i].call < 0) / 2.0;
}

static bool rank_moves(Inliner *inliner, Error *error) {
    if (!inliner->move_count)
        return true;
    if (inliner->measured)
        draw_upsides(inliner);
    else if (!predict_upsides(inliner, error))
        return false;
    qsort(inliner->moves, (size_t)inliner->move_count, sizeof(Move), by_upside);
    return true;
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
    for (int worker = 0; worker < inliner->workers; worker++) {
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
    if (inliner->measured) {
        move->change.saved = (float)saved;
        if (bytes)
            *APPEND(inliner->measured->items, inliner->measured->count) = move->change;
        return;
    }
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
    bool done = workers_run(inliner->workers, try_moves, inliner, error);
    inliner->round++;
    for (int i = 0; done && i < inliner->move_count; i++)
        if (inliner->moves[i].worker >= 0)
            apply_if_smaller(inliner, &inliner->moves[i]);
    for (int i = 0; i < inliner->workers; i++) {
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
    bool done = build(&(Inliner){.search = inliner->search}, worker, &listing, &built, error);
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

static bool search_calls(const MarkSearch *search, void *context, Buffer *decided, Error *error) {
    Inliner *inliner = context;
    progress_phase("deciding on inlining, call by call");
    inliner->search = search;
    inliner->workers = search->builder->workers;
    inliner->trials = (double **)memory_new((size_t)inliner->workers, sizeof(double *));
    bool done = workers_run(inliner->workers, build_first, inliner, error);
    list_moves(inliner);
    if (done)
        done = rank_moves(inliner, error);
    for (int round = 0; done && round < inliner->rounds && assign_moves(inliner); round++)
        done = run_round(inliner, error);
    for (const Edge *call = inliner->calls; call < inliner->calls + inliner->call_count; call++)
        if (call->value)
            size_marks_print(call->site, call->value, decided);
    release(inliner);
    return done;
}

bool inline_search_run(const MarkSearch *search, int rounds, Error *error) {
    char *name = text_format("%d rounds of inlining", rounds);
    bool done = size_marks_find(search, name, search_calls, &(Inliner){.rounds = rounds}, error);
    free(name);
    return done;
}

bool inline_search_measure(const MarkSearch *search, int rounds, InlineChanges *measured,
                           Error *error) {
    Inliner inliner = {.rounds = rounds, .measured = measured};
    return search_calls(search, &inliner, &(Buffer){0}, error);
}
