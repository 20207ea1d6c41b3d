#include "offload/trace/waste.h"

#include "util/memory.h"

#include <search.h>
#include <stdlib.h>

enum { REMEMBERED = 1 << 16, MOST_DEVICES = 256, MOST_UNREAD = 8 };

// What is known of a range of host memory, with respect to one device.
typedef struct {
    Hash key;
    EventKind last; // the direction of the last copy
    uint64_t content;
    bool sent;     // that content has been to the device
    bool released; // from the device, at some time
} HostRange;

// A copy or an allocation that may turn out to be waste.
typedef struct {
    int site;
    uint64_t address;
    Totals totals;
} Operation;

typedef struct {
    int device;
    uint64_t address, bytes;
    Operation creation;
    long long kernels_at_creation, kernels_at_copy; // how many had run on the device by then
    bool passed_on;                                 // to another device
    Operation unread[MOST_UNREAD];                  // copies that no kernel has read yet
    int unread_count;
    Hash key; // of its range
} Allocation;

struct WasteDetector {
    Trace *trace;
    void *allocations; // a tsearch tree
    long long kernels[MOST_DEVICES], allocated[MOST_DEVICES];
    HostRange ranges[REMEMBERED];
};

WasteDetector *waste_detector_new(Trace *trace) {
    WasteDetector *detector = memory_new(1, sizeof *detector);
    detector->trace = trace;
    return detector;
}

// Allocations that overlap compare equal.
static int by_address(const void *one, const void *other) {
    const Allocation *a = one, *b = other;
    if (a->device != b->device)
        return a->device - b->device;
    return (a->address >= b->address + b->bytes) - (b->address >= a->address + a->bytes);
}

static Allocation *allocation_at(WasteDetector *detector, int device, uint64_t address) {
    Allocation key = {.device = device, .address = address, .bytes = 1};
    Allocation **found = (Allocation **)tfind(&key, &detector->allocations, by_address);
    return found ? *found : NULL;
}

static long long kernels_on(const WasteDetector *detector, int device) {
    return detector->kernels[(unsigned)device % MOST_DEVICES];
}

static void add_waste(WasteDetector *detector, Operation operation, WasteKind kind) {
    totals_add(&detector->trace->sites[operation.site].wastes[kind], operation.totals);
}

// Memory from omp_target_alloc has no place on the host, so its site stands for one.
static HostRange *range_of(WasteDetector *detector, const Event *event) {
    Hash key = hash_number(hash_number(event->host ? event->host : event->site, event->bytes),
                           (uint64_t)event->device);
    HostRange *range = &detector->ranges[key % REMEMBERED];
    if (range->key != key)
        *range = (HostRange){.key = key};
    return range;
}

static void take_content(WasteDetector *detector, const Event *event, Operation operation) {
    HostRange *range = range_of(detector, event);
    bool same = range->last && range->content == event->content;
    bool repeated = range->last == event->kind || (event->kind == EVENT_TO && range->sent);
    if (same)
        add_waste(detector, operation, repeated ? WASTE_DUPLICATE : WASTE_ROUND_TRIP);
    range->sent = event->kind == EVENT_TO || (same && range->sent);
    range->last = event->kind;
    range->content = event->content;
}

static void take_copy_to_device(WasteDetector *detector, Allocation *allocation,
                                Operation operation) {
    if (allocation->kernels_at_copy != kernels_on(detector, allocation->device))
        allocation->unread_count = 0;
    allocation->kernels_at_copy = kernels_on(detector, allocation->device);
    int kept = 0;
    for (const Operation *earlier = allocation->unread;
         earlier < allocation->unread + allocation->unread_count; earlier++) {
        if (earlier->address >= operation.address &&
            earlier->address + (uint64_t)earlier->totals.bytes <=
                operation.address + (uint64_t)operation.totals.bytes)
            add_waste(detector, *earlier, WASTE_UNUSED_COPY);
        else
            allocation->unread[kept++] = *earlier;
    }
    if (kept < MOST_UNREAD)
        allocation->unread[kept++] = operation;
    allocation->unread_count = kept;
}

static void release(WasteDetector *detector, Allocation *allocation) {
    long long kernels = kernels_on(detector, allocation->device);
    for (int i = 0; allocation->kernels_at_copy == kernels && i < allocation->unread_count; i++)
        add_waste(detector, allocation->unread[i], WASTE_UNUSED_COPY);
    if (allocation->kernels_at_creation == kernels && !allocation->passed_on)
        add_waste(detector, allocation->creation, WASTE_UNUSED_ALLOCATION);
    HostRange *range = &detector->ranges[allocation->key % REMEMBERED];
    range->released |= range->key == allocation->key;
    detector->allocated[(unsigned)allocation->device % MOST_DEVICES] -=
        allocation->creation.totals.bytes;
    tdelete(allocation, &detector->allocations, by_address);
    free(allocation);
}

// Releases any allocation that overlaps the new one, because one thread may report a release after
// another has been given the address.
static bool insert(WasteDetector *detector, Allocation *allocation) {
    for (;;) {
        Allocation **found = (Allocation **)tsearch(allocation, &detector->allocations, by_address);
        if (!found)
            return false;
        if (*found == allocation)
            return true;
        release(detector, *found);
    }
}

static void allocate(WasteDetector *detector, const Event *event, Operation operation) {
    HostRange *range = range_of(detector, event);
    if (range->released)
        add_waste(detector, operation, WASTE_REALLOCATION);
    Allocation *allocation = memory_new(1, sizeof *allocation);
    long long kernels = kernels_on(detector, event->device);
    *allocation = (Allocation){.device = event->device,
                               .address = event->address,
                               .bytes = event->bytes ? event->bytes : 1,
                               .creation = operation,
                               .kernels_at_creation = kernels,
                               .kernels_at_copy = kernels,
                               .key = range->key};
    if (!insert(detector, allocation)) {
        free(allocation);
        return;
    }
    long long *allocated = &detector->allocated[(unsigned)event->device % MOST_DEVICES];
    *allocated += operation.totals.bytes;
    if (*allocated > detector->trace->sum.peak)
        detector->trace->sum.peak = *allocated;
}

static Totals *total_of(TraceSite *site, EventKind kind) {
    switch (kind) {
    case EVENT_TO:
        return &site->to;
    case EVENT_FROM:
        return &site->from;
    case EVENT_ACROSS:
        return &site->across;
    case EVENT_ALLOCATION:
        return &site->allocations;
    case EVENT_KERNEL:
        return &site->kernels;
    case EVENT_BUILD:
        return &site->builds;
    case EVENT_WAIT:
        return &site->waits;
    default:
        return NULL;
    }
}

void waste_detector_take(WasteDetector *detector, const Event *event, int site) {
    TraceSite *own = &detector->trace->sites[site];
    Operation operation = {
        .site = site,
        .address = event->address,
        .totals = {.count = 1,
                   .bytes = event->kind == EVENT_KERNEL ? 0 : (long long)event->bytes,
                   .seconds = 1e-9 * (double)(event->end - event->start)}};
    Totals *total = total_of(own, event->kind), *sum = total_of(&detector->trace->sum, event->kind);
    if (total && sum) {
        totals_add(total, operation.totals);
        totals_add(sum, operation.totals);
    }
    Allocation *allocation =
        allocation_at(detector, event->device,
                      event->kind == EVENT_UNMAPPED_POINTER ? event->host : event->address);
    Allocation *source = NULL;
    if (event->kind == EVENT_ACROSS)
        source = allocation_at(detector, (int)event->content, event->host);
    if (source) {
        source->passed_on = true;
        source->unread_count = 0;
    }
    if (event->kind == EVENT_TO || event->kind == EVENT_ARRIVAL)
        take_content(detector, event, operation);
    if (event->kind == EVENT_KERNEL && own) {
        detector->kernels[(unsigned)event->device % MOST_DEVICES]++;
        if ((long long)event->bytes > own->trips)
            own->trips = (long long)event->bytes;
    } else if (event->kind == EVENT_ALLOCATION) {
        allocate(detector, event, operation);
    } else if (event->kind == EVENT_UNMAPPED_POINTER && !allocation) {
        add_waste(detector, operation, WASTE_MISSING_MAP);
    } else if (allocation && (event->kind == EVENT_TO || event->kind == EVENT_ACROSS)) {
        take_copy_to_device(detector, allocation, operation);
    } else if (allocation && event->kind == EVENT_RELEASE) {
        release(detector, allocation);
    }
}

void waste_detector_close(WasteDetector *detector) {
    while (detector->allocations)
        release(detector, *(Allocation **)detector->allocations);
    free(detector);
}
