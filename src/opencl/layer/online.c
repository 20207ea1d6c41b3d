// Chooses between a general variant and the original, at a size that no tuning has measured. A
// kernel that gains much at one size can lose at the next.
//
// The original runs until both have been timed once. That takes a second run if each has just one
// launch, so the first times are kept in the cache. Later the slower one is timed again, beside the
// faster, as seldom as keeps its cost within a hundredth.
#include "opencl/layer/layer.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ORIGINAL, VARIANT, NEITHER };
enum { FIRST_TIMES = 4, LEAST_PERIOD = 16, RECORD_LIMIT = 100 };
static const double probing_share = 0.01;

// The launches of one variant on one device whose sizes lie between the same powers of two.
typedef struct {
    char *path;       // in the cache
    double costs[2];  // the nanoseconds for an item; 0 if unknown
    int pending[2];   // launches whose time is yet to come
    long since_probe; // launches
    int follow_up;    // the side that completes a probe's pair
    // If this run has taken the first times, they may include a driver's setting up. It then takes
    // them once more.
    int first_times;
    bool is_specialised; // the variant was, when it was timed
} Choice;

struct Observation {
    Choice *choice;
    int side;
    double items;
    bool replaces; // the cost so far; otherwise it is averaged with that
};

// A choice lasts as long as the process, since a callback may come at any time.
static struct {
    pthread_mutex_t lock;
    Index by_key;
    Choice **items;
    int count;
} choices = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool knows_both(const Choice *choice) {
    return choice->costs[ORIGINAL] > 0 && choice->costs[VARIANT] > 0;
}

static Choice *load_choice(const Enqueue *enqueue, const TunedKernel *entry) {
    Choice *choice = memory_new(1, sizeof *choice);
    Hash key = hash_text(hash_number(variant_hash(&entry->general), entry->program), entry->device);
    char *name = text_format("kernels/" HASH_FORMAT ".times",
                             launch_key(key, entry->kernel, &enqueue->range));
    *choice = (Choice){.path = path_of_cache(name), .follow_up = NEITHER};
    Buffer text = {0};
    if (choice->path && file_read(choice->path, RECORD_LIMIT, &text, &(Error){0}) &&
        text_ends(buffer_text(&text), "\n")) {
        char *at = text.data;
        for (int side = ORIGINAL; side <= VARIANT; side++)
            choice->costs[side] = 1e-6 * (double)strtoull(at, &at, 10);
        choice->is_specialised = strtol(at, NULL, 10);
    }
    choice->first_times = knows_both(choice) ? 0 : FIRST_TIMES;
    buffer_release(&text);
    free(name);
    return choice;
}

// Integers are the same in every locale.
static void save_choice(const Choice *choice) {
    char *text = text_format("%.0f %.0f %d\n", ceil(1e6 * choice->costs[ORIGINAL]),
                             ceil(1e6 * choice->costs[VARIANT]), choice->is_specialised);
    if (choice->path)
        file_write(choice->path, text, strlen(text), &(Error){0});
    free(text);
}

static Choice *choice_for(const Enqueue *enqueue, const TunedKernel *entry) {
    Hash key = hash_number(hash_number((uintptr_t)entry, (uintptr_t)enqueue->device),
                           (uint64_t)range_class(&enqueue->range));
    if (index_get(&choices.by_key, key) < 0) {
        index_put(&choices.by_key, key, choices.count);
        *APPEND(choices.items, choices.count) = load_choice(enqueue, entry);
    }
    return choices.items[index_get(&choices.by_key, key)];
}

// Returns the side that this launch is to time, or NEITHER.
static int side_to_time(Choice *choice, int faster) {
    int follow_up = choice->follow_up;
    choice->follow_up = NEITHER;
    if (follow_up != NEITHER)
        return follow_up;
    for (int side = ORIGINAL; side <= VARIANT; side++)
        if (choice->costs[side] <= 0 && !choice->pending[side])
            return side;
    choice->since_probe++;
    if (choice->pending[ORIGINAL] || choice->pending[VARIANT])
        return NEITHER;
    double excess = choice->costs[!faster] / choice->costs[faster] - 1;
    bool is_doubtful = choice->first_times > 0 && faster == VARIANT;
    double period = is_doubtful ? 0 : fmax(LEAST_PERIOD, excess / probing_share);
    if ((double)choice->since_probe < period)
        return NEITHER;
    choice->since_probe = 0;
    choice->follow_up = faster;
    return !faster;
}

const char *online_choose(Enqueue *enqueue, const TunedKernel *entry, bool is_specialised) {
    pthread_mutex_lock(&choices.lock);
    Choice *choice = choice_for(enqueue, entry);
    if (is_specialised && !choice->is_specialised) {
        choice->is_specialised = true;
        choice->costs[VARIANT] = 0;
    }
    bool is_known = knows_both(choice);
    int faster = is_known && choice->costs[VARIANT] < choice->costs[ORIGINAL] ? VARIANT : ORIGINAL;
    int timed = side_to_time(choice, faster);
    if (timed != NEITHER) {
        choice->pending[timed]++;
        enqueue->observation = memory_new(1, sizeof *enqueue->observation);
        *enqueue->observation = (struct Observation){.choice = choice,
                                                     .side = timed,
                                                     .items = range_items(&enqueue->range),
                                                     .replaces = choice->first_times > 0};
        choice->first_times -= choice->first_times > 0;
        enqueue->event = enqueue->event ? enqueue->event : &enqueue->own_event;
    }
    pthread_mutex_unlock(&choices.lock);
    if ((timed == NEITHER ? faster : timed) == VARIANT)
        return NULL;
    return is_known && faster == ORIGINAL ? "their variants are slower at this size" : BEING_TIMED;
}

// A side without a time stays pending, so that it is not tried again.
static void take_time(cl_event event, cl_int status, void *data) {
    struct Observation *observation = data;
    Choice *choice = observation->choice;
    cl_ulong times[2];
    if (status == CL_COMPLETE && layer_event_times(event, times)) {
        double cost = (double)(times[1] - times[0]) / observation->items;
        pthread_mutex_lock(&choices.lock);
        double *known = &choice->costs[observation->side];
        observation->replaces |= *known <= 0;
        *known = observation->replaces ? cost : sqrt(*known * cost);
        choice->pending[observation->side]--;
        if (observation->replaces)
            save_choice(choice);
        pthread_mutex_unlock(&choices.lock);
    }
    free(observation);
    timing_add_pending(-1);
}

void online_observe(struct Observation *observation, cl_event event) {
    timing_add_pending(1);
    if (!event ||
        below->clSetEventCallback(event, CL_COMPLETE, take_time, observation) != CL_SUCCESS)
        take_time(event, CL_INVALID_EVENT, observation);
}
