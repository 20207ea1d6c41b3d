#include "analysis/late_orders.h"

#include "process/threads.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const Site *site;
    double bytes; // under the best order so far
    const char *order;
} SizedFunction;

typedef struct {
    const MarkSearch *search;
    const char *const *orders;
    Sites sites;
    SizedFunction *functions; // the largest first, since a recipe may not have room for all
    int function_count, order_count;
    Index by_symbol;
    double **trials; // for each order, the functions' bytes; NULL if it has not been built
    atomic_int next;
} OrderSearch;

static int by_size(const void *one, const void *other) {
    const Site *a = ((const SizedFunction *)one)->site, *b = ((const SizedFunction *)other)->site;
    return a->size != b->size ? b->size - a->size : (int)(a - b);
}

// A library and a program may each have a copy of one function.
static void list_functions(OrderSearch *orders) {
    Index seen = {0};
    for (const Site *site = orders->sites.items; site < orders->sites.items + orders->sites.count;
         site++) {
        if (!text_equal(site->name, FUNCTION_SITE) || index_get(&seen, site->checksum) >= 0)
            continue;
        index_put(&seen, site->checksum, 0);
        APPEND(orders->functions, orders->function_count)->site = site;
    }
    index_release(&seen);
    if (orders->function_count)
        qsort(orders->functions, (size_t)orders->function_count, sizeof(SizedFunction), by_size);
    for (int i = 0; i < orders->function_count; i++)
        index_put(&orders->by_symbol, hash_text(0, orders->functions[i].site->target), i);
}

static double *read_bytes(const OrderSearch *orders, const Built *built) {
    if (!built->runnable)
        return NULL;
    return size_marks_read_bytes(built->runnable, &orders->by_symbol, orders->function_count, 0);
}

static bool build_first(OrderSearch *orders, Error *error) {
    Recipe recipe;
    Buffer listing = {0};
    Built built = {0};
    size_marks_recipe(orders->search, &recipe);
    bool done = builder_list_sites(orders->search->builder, &recipe, &listing, &built, error);
    sites_parse(buffer_text(&listing), &orders->sites);
    list_functions(orders);
    double *bytes = read_bytes(orders, &built);
    for (int i = 0; bytes && i < orders->function_count; i++)
        orders->functions[i].bytes = bytes[i];
    free(bytes);
    buffer_release(&listing);
    recipe_release(&recipe);
    return done;
}

static bool try_order(OrderSearch *orders, int order, Error *error) {
    Recipe recipe;
    Built built = {0};
    size_marks_recipe(orders->search, &recipe);
    for (int i = 0; i < orders->function_count; i++)
        if (orders->functions[i].bytes > 0)
            size_marks_decide(orders->functions[i].site, orders->orders[order], &recipe);
    bool done = builder_build(orders->search->builder, &recipe, &built, NULL, error);
    orders->trials[order] = read_bytes(orders, &built);
    recipe_release(&recipe);
    return done;
}

static bool try_orders(void *context, int worker, Error *error) {
    (void)worker;
    OrderSearch *orders = context;
    for (int order = orders->next++; order < orders->order_count; order = orders->next++)
        if (!try_order(orders, order, error))
            return false;
    return true;
}

static void choose(const OrderSearch *orders, int index, Buffer *decided) {
    SizedFunction *function = &orders->functions[index];
    for (int order = 0; order < orders->order_count; order++) {
        double bytes = orders->trials[order] ? orders->trials[order][index] : 0;
        if (bytes > 0 && bytes < function->bytes) {
            function->bytes = bytes;
            function->order = orders->orders[order];
        }
    }
    if (function->order)
        size_marks_print(function->site, function->order, decided);
}

static bool find_orders(const MarkSearch *search, void *context, Buffer *decided, Error *error) {
    (void)context;
    progress_phase("choosing an order of passes for each function");
    OrderSearch orders = {.search = search, .orders = knob_spec_named(KNOB_LATE_ORDER)->values};
    while (orders.orders[orders.order_count])
        orders.order_count++;
    orders.trials = (double **)memory_new((size_t)orders.order_count, sizeof(double *));
    bool done = build_first(&orders, error);
    if (done && orders.function_count)
        done = workers_run(search->builder->workers, try_orders, &orders, error);
    for (int i = 0; i < orders.function_count; i++)
        choose(&orders, i, decided);
    for (int i = 0; i < orders.order_count; i++)
        free(orders.trials[i]);
    free((void *)orders.trials);
    free(orders.functions);
    index_release(&orders.by_symbol);
    sites_release(&orders.sites);
    return done;
}

bool late_orders_run(const MarkSearch *search, Error *error) {
    const KnobSpec *spec = knob_spec_named(KNOB_LATE_ORDER);
    if (!toolchain_has(&search->builder->toolchains[COMPILER_CLANG], spec, *spec->values))
        return true;
    return size_marks_find(search, "late orders", find_orders, NULL, error);
}
