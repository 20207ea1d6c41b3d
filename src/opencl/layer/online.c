// Chooses between a general variant and the original, at a size that no tuning has measured. A
// kernel that gains much at one size can lose at the next.
//
// So the original runs until the variant is known to be faster. A run with many launches can afford
// to probe the form that it does not use. For one with few, a dry run times the variant after the
// application has ended. The times are kept in the cache.
#include "opencl/layer/layer.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

// Of sizes between the same powers of two, the first so many are told apart. Later ones count as
// the last of those.
enum { MOST_SIZES = 4, LEAST_PERIOD = 16 };

// Probes may take this share of the launches' time.
static const double probing_share = 0.01;
// A variant that has never been timed is expected to lose so many times the original's time.
static const double unknown_loss = 1.5;
// Launches that take less in all are not worth a file. A long one is worth it at once, in case the
// application skips its exit handlers.
static const double least_nanoseconds = 5e6, long_nanoseconds = 20e6;

// The launches of one variant on one device at one size.
typedef struct {
    char *path; // in the cache, or NULL
    // Launches may change in the course of a run, so the next run starts from the costs up to the
    // second probe.
    LaunchCosts costs, early_costs;
    bool has_changed;        // the early costs, since they were saved
    int pending[FORM_COUNT]; // launches whose time is yet to come
    long launches;
    double items, timed_nanoseconds; // of all launches
    int probes;
    long since_probe;       // launches
    double saved;           // by variants since then, in launches of the original
    KernelForm probed_from; // the form in use before that probe
    KernelForm wanted;      // once all is built
    json_t *dry_run;        // the request for one, or NULL
} Choice;

struct Observation {
    Choice *choice;
    KernelForm form;
    double items;
    bool is_early, is_paired;
};

// A choice lasts as long as the process, since a callback may come at any time.
static struct {
    pthread_mutex_t lock;
    Index by_size, last_by_class, count_by_class;
    Choice **items;
    int count;
} choices = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A launch with the same range and larger buffers may do more in each item.
static Hash hash_size(const Enqueue *enqueue, const VariantUse *use) {
    Hash hash = hash_text(range_hash(0, &enqueue->range), use->values);
    const char *kinds = dry_run_kinds(enqueue->kernel, use->entry);
    for (int i = 0; kinds && kinds[i]; i++) {
        BufferRegion region;
        if (dry_run_is_buffer(kinds[i]) && layer_region(&enqueue->kernel->arguments[i], &region))
            hash = hash_number(hash, region.size);
    }
    return hash;
}

static Choice *load_choice(const Enqueue *enqueue, const VariantUse *use, Hash size) {
    const TunedKernel *entry = use->entry;
    Hash key = hash_text(hash_number(variant_hash(use->variant), entry->program), entry->device);
    char *name = text_format("kernels/" HASH_FORMAT ".costs",
                             hash_number(hash_text(key, entry->kernel), size));
    Choice *choice = memory_new(1, sizeof *choice);
    choice->path = path_of_cache(name);
    if (choice->path) {
        choice->costs = choice->early_costs = costs_read(choice->path);
        choice->dry_run = dry_run_describe(enqueue, *use, choice->path, &choice->wanted);
    }
    free(name);
    return choice;
}

static Choice *choice_for(const Enqueue *enqueue, const VariantUse *use) {
    Hash variant = hash_number((uintptr_t)use->entry, (uintptr_t)enqueue->device);
    Hash size = hash_size(enqueue, use), key = hash_number(variant, size);
    int index = index_get(&choices.by_size, key);
    if (index >= 0)
        return choices.items[index];
    Hash class = hash_number(variant, (uint64_t)range_class(&enqueue->range));
    int sizes = (int)fmax(0, index_get(&choices.count_by_class, class));
    if (sizes < MOST_SIZES) {
        index_put(&choices.count_by_class, class, sizes + 1);
        index_put(&choices.last_by_class, class, choices.count);
        index_put(&choices.by_size, key, choices.count);
        *APPEND(choices.items, choices.count) = load_choice(enqueue, use, size);
    }
    return choices.items[index_get(&choices.last_by_class, class)];
}

static double estimated_nanoseconds(const Choice *choice) {
    return fmax(choice->timed_nanoseconds,
                choice->items * choice->costs.nanoseconds[FORM_ORIGINAL]);
}

static bool can_probe(const Choice *choice, KernelForm used, KernelForm other) {
    const double *costs = choice->costs.nanoseconds;
    if (choice->pending[other] || choice->since_probe < LEAST_PERIOD || costs[used] <= 0)
        return false;
    if (other != FORM_ORIGINAL && probing_share * estimated_nanoseconds(choice) < LOAD_NANOSECONDS)
        return false;
    double allowance = probing_share * (double)choice->since_probe;
    if (costs[other] <= 0)
        return other == FORM_ORIGINAL || allowance + choice->saved >= unknown_loss;
    return allowance >= costs[other] / costs[used] - 1;
}

// Whoever waits for a variant takes it on trust, unless it has lost twice in the application
// itself.
static bool is_trusted(const LaunchCosts *costs, KernelForm variant) {
    return builder_is_awaited() && !(costs->samples[variant] > 1 && costs_rule_out(costs, variant));
}

// Returns the form to launch. A probe `is_paired` with the launch after it.
static KernelForm choose(Choice *choice, KernelForm variant, bool *is_paired) {
    const LaunchCosts *costs = &choice->costs;
    bool is_favoured = costs_favour(costs, variant);
    KernelForm used = is_favoured || is_trusted(costs, variant) ? variant : FORM_ORIGINAL;
    KernelForm other = used == variant ? FORM_ORIGINAL : variant;
    *is_paired = true;
    if (other != used && can_probe(choice, used, other)) {
        choice->probes++;
        choice->since_probe = 0;
        choice->saved = 0;
        choice->probed_from = used;
        return other;
    }
    if (!choice->since_probe++ && choice->probes)
        return choice->probed_from == FORM_ORIGINAL ? FORM_ORIGINAL : variant;
    *is_paired = false;
    if (is_favoured)
        choice->saved += 1 - costs->nanoseconds[variant] / costs->nanoseconds[FORM_ORIGINAL];
    return used;
}

static const char *reason_against(const Choice *choice, KernelForm variant) {
    if (costs_rule_out(&choice->costs, variant))
        return "their variants gain too little at this size";
    bool awaits_dry_run = choice->dry_run && !choice->costs.dry_runs;
    return awaits_dry_run || choice->costs.nanoseconds[variant] > 0 ? BEING_TIMED : NEVER_TIMED;
}

const char *online_choose(Enqueue *enqueue, const VariantUse *use, KernelForm variant) {
    pthread_mutex_lock(&choices.lock);
    Choice *choice = choice_for(enqueue, use);
    choice->launches++;
    choice->items += range_items(&enqueue->range);
    choice->costs.items = fmax(choice->costs.items, choice->items);
    bool is_paired;
    KernelForm form = choose(choice, variant, &is_paired);
    if (is_paired || choice->costs.samples[form] + choice->pending[form] < ENOUGH_SAMPLES) {
        choice->pending[form]++;
        enqueue->observation = memory_new(1, sizeof *enqueue->observation);
        *enqueue->observation = (struct Observation){.choice = choice,
                                                     .form = form,
                                                     .items = range_items(&enqueue->range),
                                                     .is_early = choice->probes <= 1,
                                                     .is_paired = is_paired};
        enqueue->event = enqueue->event ? enqueue->event : &enqueue->own_event;
    }
    const char *reason = form == FORM_ORIGINAL ? reason_against(choice, variant) : NULL;
    pthread_mutex_unlock(&choices.lock);
    return reason;
}

static void save(Choice *choice) {
    choice->early_costs.items = choice->items;
    if (choice->path && choice->has_changed)
        costs_write(&choice->early_costs, choice->path);
    choice->has_changed = false;
}

static void add_time(const struct Observation *observation, double nanoseconds) {
    Choice *choice = observation->choice;
    double cost = nanoseconds / observation->items;
    costs_add_sample(&choice->costs, observation->form, cost, observation->is_paired);
    choice->pending[observation->form]--;
    choice->timed_nanoseconds += nanoseconds;
    if (!observation->is_early)
        return;
    costs_add_sample(&choice->early_costs, observation->form, cost, observation->is_paired);
    choice->has_changed = true;
    if (nanoseconds >= long_nanoseconds || builder_is_awaited())
        save(choice);
}

// A form without a time stays pending, so that it is not probed again.
static void take_time(cl_event event, cl_int status, void *data) {
    struct Observation *observation = data;
    cl_ulong times[2];
    if (status == CL_COMPLETE && layer_event_times(event, times)) {
        pthread_mutex_lock(&choices.lock);
        add_time(observation, (double)(times[1] - times[0]));
        pthread_mutex_unlock(&choices.lock);
    }
    free(observation);
    timing_add_pending(-1);
}

void online_observe(struct Observation *observation, cl_event event, bool substituted) {
    timing_add_pending(1);
    if (!event || substituted != (observation->form != FORM_ORIGINAL) ||
        below->clSetEventCallback(event, CL_COMPLETE, take_time, observation) != CL_SUCCESS)
        take_time(event, CL_INVALID_EVENT, observation);
}

// The application may exit from a signal's handler, or from a fork, with the lock taken.
bool online_finish(void) {
    if (pthread_mutex_trylock(&choices.lock) != 0)
        return true;
    bool any_is_long = false;
    json_t *dry_runs = json_array();
    for (int i = 0; i < choices.count; i++) {
        Choice *choice = choices.items[i];
        if (estimated_nanoseconds(choice) < least_nanoseconds)
            continue;
        any_is_long = true;
        choice->has_changed |= choice->early_costs.items != choice->items;
        save(choice);
        if (choice->dry_run && costs_need_dry_run(&choice->early_costs, choice->wanted)) {
            json_object_set_new(choice->dry_run, "single", json_boolean(choice->launches == 1));
            json_array_append(dry_runs, choice->dry_run);
        }
    }
    pthread_mutex_unlock(&choices.lock);
    if (json_array_size(dry_runs))
        dry_run_request(dry_runs);
    json_decref(dry_runs);
    return any_is_long;
}
